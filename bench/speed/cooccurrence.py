"""Co-occurrence matrices, Haralick features, regions and maps."""

import importlib.util
import math
from dataclasses import replace
from functools import partial

import mahotas
import numpy as np
from bench.speed.harness import Case, relative_error, textures
from numpy.lib.recfunctions import structured_to_unstructured
from scipy.ndimage import distance_transform_edt, find_objects
from skimage.feature import graycomatrix, graycoprops

from texgeo import HaralickFeatures, cooccurrence, haralick, haralick_map, haralick_regions
from texgeo.greylevel.pairing import DIRECTIONS, HARALICK_FEATURES, MAP_FEATURES, VOLUME_DIRECTIONS

ANGLES = np.arange(4) * np.pi / 4
PEER_PIXELS = 2**19  # A slow peer stops after about this many.


def rows(tiny):
    patches = grey_levels(2 if tiny else 64, 128, 128)
    side = 64 if tiny else 1024
    yield counts("128×128, 32 levels, 4 offsets", patches, target=5)
    raw = textures(len(patches), 128, 128)
    yield counts("128×128, raw values", raw, high=256, target=5)
    for name, images, high in ("levels", patches, None), ("raw values", raw, 256):
        case = counts(f"128×128, one call, {name}", images, high=high, target=5)
        yield replace(case, ours=partial(one_by_one, images, high))
    yield features("128×128, 32 levels, 4 offsets", patches, target=15)
    yield regions("1024 of 32×32", grey_levels(1, side, side)[0], squares(side, 32), target=25)
    yield from maps("7×7, 32 levels", grey_levels(1, side // 4, side // 4)[0], target=50)

    batch = grey_levels(4 if tiny else 1024, 128, 128)
    large = np.tile(grey_levels(1, side, side)[0], (4, 4))
    middle, labels = large[: 2 * side, : 2 * side].copy(), squares(2 * side, 32)
    describe = HaralickFeatures(value_range=(0, 32)).transform
    for job, run in {
        "cooccurrence, 1024 images": partial(cooccurrence, batch, DIRECTIONS, levels=32),
        "cooccurrence, 4096×4096": partial(cooccurrence, large, DIRECTIONS, levels=32),
        "Haralick features, 1024 images": partial(describe, batch),
        "haralick_regions, 2048×2048": partial(haralick_regions, middle, labels),
        "haralick_map, 1024×1024": partial(haralick_map, large[:side, :side]),
    }.items():
        yield Case(f"{job}, two threads", "one thread", run, run, 0, differ, target=1.8, threads=2)


def sweep(tiny):
    def images(count, height, width, levels=32):
        if tiny:
            count, height, width = min(count, 2), min(height, 24), min(width, 24)
        return grey_levels(count, height, width, levels)

    patches = images(16, 128, 128)
    noise = np.random.default_rng(0).integers(32, size=patches.shape, dtype=np.uint8)
    inputs = {
        "one 16×16": (images(1, 16, 16), {}),
        "100,000 of 16×16": (images(100_000, 16, 16), {}),
        "one 128×128": (patches[:1], {}),
        "63×50": (images(64, 63, 50), {}),
        "20,000×5": (images(1, 20_000, 5), {}),
        "4096×4096": (images(1, 4096, 4096), {}),
        "mixed sizes": ([images(1, 20 + 7 * i, 200 - 5 * i)[0] for i in range(24)], {}),
        "strided": (images(16, 256, 256)[:, ::2, ::2], {}),
        "transposed": (patches.transpose(0, 2, 1), {}),
        "2048×2048, transposed": ([images(1, 2048, 2048)[0].T], {}),
        "flat": (np.full_like(patches, 9), {}),
        "noise": (noise, {}),
        "masked": (patches, {"mask": patches[0] > 13}),
        "int64": (patches.astype(np.int64), {}),
        "uint8, quantised": (patches * np.uint8(8), {"high": 256}),
        "uint16, quantised": (patches * np.uint16(2048), {"high": 65536}),
        "float32, quantised": (patches / np.float32(32), {"high": 1}),
        "float64, quantised": (patches / 32, {"high": 1}),
        **{f"{n} levels": (images(16, 128, 128, n), {"levels": n}) for n in (8, 16, 64, 256)},
        "16×16, 256 levels": (images(16, 16, 16, 256), {"levels": 256}),
    }
    for name, (batch, options) in inputs.items():
        yield counts(name, batch, **options)
        yield features(name, batch, **options)
    yield counts("one offset", patches, angles=1)
    yield counts("256 levels, symmetric, normed", images(16, 128, 128, 256), levels=256, both=True)
    for levels in 32, 256:
        yield properties(images(16, 128, 128, levels), levels)
    yield volume(images(64, 64, 64))

    image, fine = images(1, 1024, 1024)[0], images(1, 1024, 1024, 256)[0]
    side = len(image)
    yield regions("116,964 of 3×3", image, squares(side, 3))
    yield regions("4 of 512×512", image, squares(side, 512))
    yield regions("1000 cells", image, cells(side, 1000))
    yield regions("flat", np.full_like(image, 9), squares(side, 32))
    yield regions("256 levels", fine, squares(side, 32), levels=256)

    image, fine = image[:128, :128].copy(), fine[:32, :32].copy()
    for window in 3, 15, 31:
        yield from maps(f"{window}×{window}", image[:64], window=min(window, len(image) - 1))
    yield from maps("16×16 image", image[:16, :16].copy())
    yield from maps("flat", np.full_like(image, 9))
    yield from maps("8 levels", image // 4, levels=8)
    yield from maps("256 levels", fine, levels=256)


def grey_levels(count, height, width, levels=32):
    return textures(count, height, width) // np.uint8(256 // levels)


def squares(side, size):
    cell = np.arange(side, dtype=np.int32) // size
    return 1 + cell[:, None] * (cell[-1] + 1) + cell


def cells(side, count):
    """Return rounded, touching objects on a background."""
    seeds = np.zeros((side, side), np.int32)
    count = min(count, side)
    seeds.flat[np.random.default_rng(0).choice(seeds.size, count, False)] = 1 + np.arange(count)
    distance, nearest = distance_transform_edt(seeds == 0, return_indices=True)
    return seeds[tuple(nearest)] * (distance < 18)


def differ(ours, theirs):
    return float(ours.tobytes() != theirs.tobytes())


def feature_error(ours, theirs):
    """Return the largest relative error of any feature. The features are on the last axis."""
    ours = structured_to_unstructured(ours) if ours.dtype.names else ours
    theirs = np.asarray(theirs)
    return max(
        relative_error(ours[..., -k], theirs[..., -k]) for k in range(1, theirs.shape[-1] + 1)
    )


def share(images):
    return images[: math.ceil(PEER_PIXELS / max(images[0].size, 4096))]


def quantized(image, levels, high):
    if high is None:
        return image
    return image // (high // levels) if high > 1 else (image * levels).astype(np.uint8)


def counts(name, images, *, levels=32, high=None, mask=None, angles=4, both=False, target=1):
    def one(image):
        image = quantized(image, levels, high)
        if mask is None:
            return graycomatrix(image, [1], ANGLES[:angles], levels, both, both)
        return graycomatrix(np.where(mask, image, levels), [1], ANGLES, levels + 1)[:-1, :-1]

    options = {"value_range": high and (0, high), "mask": mask, "symmetric": both, "normed": both}
    return Case(
        f"cooccurrence, {name}",
        "scikit-image",
        partial(cooccurrence, images, DIRECTIONS[:angles], levels=levels, **options),
        lambda: [one(image) for image in share(images)],
        0,
        lambda a, b: relative_error(a, np.array(b)[:, :, :, 0].transpose(0, 3, 1, 2)),
        target,
        len(images),
        len(share(images)),
    )


def one_by_one(images, high):
    value_range = high and (0, high)
    return [cooccurrence(image, DIRECTIONS, levels=32, value_range=value_range) for image in images]


def mahotas_features(image, mask=None):
    """Return Haralick's 13. mahotas leaves out level 0, so a mask needs the levels moved up."""
    options = {"return_mean": True, "use_x_minus_y_variance": True}
    if mask is None:
        return mahotas.features.haralick(image, **options)
    values = mahotas.features.haralick((image + np.uint16(1)) * mask, ignore_zeros=True, **options)
    values[HARALICK_FEATURES.index("sum_average")] -= 2
    return values


def features(name, images, *, levels=32, high=None, mask=None, target=1):
    transformer = HaralickFeatures(levels, value_range=(0, high or levels))
    return Case(
        f"13 Haralick features, {name}",
        "mahotas",
        partial(transformer.transform, images, mask),
        lambda: [mahotas_features(quantized(image, levels, high), mask) for image in share(images)],
        1e-6,
        feature_error,
        target,
        len(images),
        len(share(images)),
    )


def properties(images, levels):
    matrices = cooccurrence(images, DIRECTIONS, levels=levels)
    theirs = np.ascontiguousarray(matrices.transpose(2, 3, 0, 1))
    names = MAP_FEATURES[:5]
    return Case(
        f"haralick, 5 properties, {levels} levels",
        "scikit-image",
        partial(haralick, matrices, names),
        lambda: np.stack([graycoprops(theirs, name) for name in names], axis=-1),
        1e-9,
        feature_error,
        items=len(images),
    )


def volume(voxels):
    ours = partial(HaralickFeatures(32, VOLUME_DIRECTIONS, (0, 32)).transform, [voxels])
    job = "13 Haralick features, 64×64×64, 13 offsets"
    return Case(job, "mahotas", ours, lambda: [mahotas_features(voxels)], 1e-6, feature_error)


def regions(name, image, labels, *, levels=32, target=1):
    boxes = find_objects(labels)
    some = boxes[: 64 if levels > 32 else 256]

    def peer():
        masks = (labels[box] == label for label, box in enumerate(some, start=1))
        return [mahotas_features(image[box], mask) for box, mask in zip(some, masks, strict=True)]

    options = {"levels": levels, "value_range": None, "features": HARALICK_FEATURES}
    ours = partial(haralick_regions, image, labels, **options)
    job = f"haralick_regions, {name}"
    return Case(job, "mahotas", ours, peer, 1e-6, feature_error, target, len(boxes), len(some))


def maps(name, image, *, window=7, levels=32, target=1):
    """Yield the comparison with ITK, if it is installed, or else with a loop over windows."""
    ours = partial(haralick_map, image, window=window, levels=levels, value_range=None)
    job, half = f"haralick_map, {name}", window // 2
    if importlib.util.find_spec("itk") is None:
        windows = [image[: half + 1, max(0, x - half) : x + half + 1] for x in range(8)]

        def loop():
            stack = np.concatenate([graycomatrix(w, [1], ANGLES, levels, True) for w in windows], 2)
            bits = [1 / np.log(2) if name == "entropy" else 1 for name in MAP_FEATURES]
            return np.transpose([graycoprops(stack, name).mean(1) for name in MAP_FEATURES]) * bits

        def top_row_error(records, theirs):
            return feature_error(records[0], theirs)

        yield Case(job, "scikit-image", ours, loop, 1e-9, top_row_error, target, image.size, 8)
        return

    def pooled_error(records, theirs):
        # ITK pools the offsets in one matrix, so only the features that are linear in it compare.
        linear = ["homogeneity", "contrast"]
        each = [structured_to_unstructured(ours(offsets=[d])[linear]) for d in DIRECTIONS]
        pairs = [(window - abs(down)) * (window - abs(across)) for down, across in DIRECTIONS]
        inner = np.s_[half:-half, half:-half]
        return max(
            feature_error(records[linear], np.mean(each, axis=0)),
            feature_error(np.average(each, 0, pairs)[inner], theirs[inner][..., 3:5]),
        )

    peer = itk_map(image, half, levels)
    yield Case(job, "ITK TextureFeatures", ours, peer, 1e-4, pooled_error, target, image.size)


def itk_map(image, radius, levels):
    import itk

    itk.MultiThreaderBase.SetGlobalDefaultNumberOfThreads(1)
    pixels = itk.image_from_array(image.astype(np.int16))
    options = {"histogram_minimum": 0, "histogram_maximum": levels, "neighborhood_radius": radius}
    run = itk.coocurrence_texture_features_image_filter
    return lambda: itk.array_from_image(run(pixels, number_of_bins_per_axis=levels, **options))

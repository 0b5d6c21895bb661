"""IBSI's families, for regions and maps.

The peers need Python 3.12. Give RADIOMICS_PYTHON the interpreter of an environment with
pictologics, flash-radiomics, h5py, SimpleITK, pykwalify, trimesh, scikit-image and scikit-learn.
The CT scan is found through TEXGEO_DATA; without it a random volume stands in.
"""

import os
import pickle
import subprocess
from functools import cache, partial
from pathlib import Path

import numpy as np
from bench.speed.cooccurrence import cells, differ, squares
from bench.speed.harness import Case, textures
from scipy.ndimage import gaussian_filter

from texgeo import grey_level_features, grey_level_map, read_volume
from texgeo.greylevel.options import grey_level_tags

TEXTURE = ("cm", "rlm", "szm", "dzm", "ngt", "ngl")
# Our tags and flash-radiomics' names, for what it computes in C. MCC is left out on both sides.
_SIZES = (
    "{0}{2}Emphasis {1}{2}Emphasis LowGrayLevel{3}Emphasis HighGrayLevel{3}Emphasis "
    + "".join(
        f"{{{size}}}{{2}}{level}GrayLevelEmphasis " for size in (0, 1) for level in ("Low", "High")
    )
)
FLASH = {
    "cm": (
        "glcm",
        "MaximumProbability JointAverage SumSquares JointEntropy DifferenceAverage "
        "DifferenceVariance DifferenceEntropy SumAverage - SumEntropy JointEnergy Contrast - Id "
        "Idn Idm Idmn InverseVariance Correlation Autocorrelation ClusterTendency ClusterShade "
        "ClusterProminence Imc1 Imc2",
    ),
    "rlm": (
        "glrlm",
        _SIZES.format("Short", "Long", "Run", "Run")
        + "GrayLevelNonUniformity GrayLevelNonUniformityNormalized RunLengthNonUniformity "
        "RunLengthNonUniformityNormalized RunPercentage GrayLevelVariance RunVariance RunEntropy",
    ),
    "szm": (
        "glszm",
        _SIZES.format("Small", "Large", "Area", "Zone")
        + "GrayLevelNonUniformity GrayLevelNonUniformityNormalized SizeZoneNonUniformity "
        "SizeZoneNonUniformityNormalized ZonePercentage GrayLevelVariance ZoneVariance ZoneEntropy",
    ),
    "ngt": ("ngtdm", "Coarseness Contrast Busyness Complexity Strength"),
    "ngl": (
        "gldm",
        _SIZES.format("Small", "Large", "Dependence", "")
        + "GrayLevelNonUniformity - DependenceNonUniformity DependenceNonUniformityNormalized - "
        "GrayLevelVariance DependenceVariance DependenceEntropy -",
    ),
}


def rows(tiny):
    side = 64 if tiny else 1024
    image, labels = textures(1, side, side)[0], squares(side, 32)
    scan, tumour = ct_scan(tiny)
    one_region = partial(grey_level_features, scan, tumour)
    for job, run in {
        "grey_level_features, 1024 regions": partial(grey_level_features, image, labels),
        "grey_level_features, the CT tumour": one_region,
        "grey_level_features, one 1024×1024 region": partial(grey_level_features, image),
        "grey_level_map, 3³": partial(grey_level_map, block(tiny), window=3, features="rlm"),
    }.items():
        yield Case(f"{job}, two threads", "one thread", run, run, 0, differ, target=1.9, threads=2)
    yield regions("the CT tumour", scan, tumour, target=2)
    yield regions("1024 regions of 32×32", image, labels, target=6)
    for family in FLASH:
        for window in 3, 5:
            yield maps("CT", block(tiny), family, window, target=15 if family == "cm" else 4)


def sweep(tiny):
    side = 32 if tiny else 256
    image = textures(1, side, side)[0]
    volume = gaussian_filter(np.random.default_rng(0).random((side // 8, 50, 63)), 1)
    yield regions("cells", image, cells(side, 64))
    yield regions("regions of 8×8", image, squares(side, 8))
    yield regions("256 levels", image, squares(side, 32), levels=256)
    yield regions("one image", image, squares(side, side))
    yield regions("one volume, transposed", volume.T, np.ones(volume.T.shape, np.uint8))
    noise = np.random.default_rng(0).integers(1, 33, (3 if tiny else 8, 24, 45))
    for family in FLASH:
        for window in 3, 5:
            yield maps("noise", noise, family, window)


@cache
def ct_scan(tiny):
    folder = Path(os.environ.get("TEXGEO_DATA", "")) / "ibsi/ct"
    if folder.is_dir() and not tiny:
        scan, tumour = (read_volume(folder / f"{name}.nii.gz") for name in ("image", "mask"))
        return np.ascontiguousarray(scan), np.ascontiguousarray(tumour > 0).view(np.uint8)
    shape = (4, 12, 12) if tiny else (60, 201, 204)
    scan = gaussian_filter(np.random.default_rng(0).random(shape, np.float32), 1)
    radius = np.linalg.norm(np.indices(shape).T / shape - 0.5, axis=-1).T
    return scan, (radius < (1 if tiny else 0.23)).view(np.uint8)


def block(tiny):
    """Return a box across the tumour's edge, in the tumour's 32 levels, counted from 1."""
    scan, tumour = ct_scan(tiny)
    low, high = scan[tumour > 0].min(), scan[tumour > 0].max()
    box = scan if tiny else scan[24:32, 60:92, 60:124]
    levels = np.clip((box - low) / (high - low) * 32, 0, 31).astype(np.uint8)
    return levels - levels.min() + 1


class Peer:
    """A job in the peers' process. It tells its own time, so the pipe is not counted."""

    def __init__(self, *request):
        self.request, self.seconds, self.process = request, 0.0, peer_process()

    def __call__(self):
        request, self.request = self.request, None
        pickle.dump(request, self.process.stdin)
        self.process.stdin.flush()
        result, seconds = pickle.load(self.process.stdout)
        self.seconds += seconds
        return result

    def clock(self):
        return self.seconds


@cache
def peer_process():
    if "RADIOMICS_PYTHON" not in os.environ:
        raise ModuleNotFoundError(name="RADIOMICS_PYTHON's environment")
    script = Path(__file__).parents[1] / "radiomics_peers.py"
    command = [os.environ["RADIOMICS_PYTHON"], "-I", script]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def worst_error(pairs):
    """Return the largest difference of any feature, as a share of its largest value."""
    return max(np.abs(a - b).max() / (np.abs(b).max() or 1) for a, b in pairs)


def regions(name, image, labels, *, levels=32, target=1):
    def error(records, theirs):
        # pictologics orders a family's features in its own way, so each is sorted by value.
        ours = np.array(records[grey_level_tags(TEXTURE)].tolist())
        theirs = np.array([list(record.values()) for record in theirs])
        starts = np.cumsum([len(grey_level_tags(family)) for family in TEXTURE])[:-1]
        families = zip(np.split(ours, starts, 1), np.split(theirs, starts, 1), strict=True)
        return max(worst_error(zip(np.sort(a).T, np.sort(b).T, strict=True)) for a, b in families)

    options = {"features": TEXTURE, "levels": levels, "directions": "merge"}
    ours = partial(grey_level_features, image, labels, **options)
    peer = Peer("regions", image, labels, levels)
    job = f"95 grey-level features, {name}"
    return Case(job, "pictologics", ours, peer, 1e-8, error, target, peer_clock=peer.clock)


def maps(name, levels, family, window, *, target=1):
    peer_family, names = FLASH[family]
    pairs = zip(grey_level_tags(family), names.split(), strict=True)
    shared = {tag: name for tag, name in pairs if name != "-"}

    def error(records, theirs):
        defined = {tag: ~np.isnan(records[tag]) for tag in shared}
        maps = zip(shared, theirs, strict=True)
        return worst_error((records[tag][defined[tag]], b[defined[tag]]) for tag, b in maps)

    options = {"window": window, "features": family, "bin_width": 1, "value_range": "image"}
    ours = partial(grey_level_map, levels, **options)
    peer = Peer("maps", levels, window, peer_family, list(shared.values()))
    job = f"grey_level_map, {family}, {window}³, {name}"
    return Case(
        job, "flash-radiomics", ours, peer, 1e-6, error, target, levels.size, peer_clock=peer.clock
    )

"""pictologics and flash-radiomics, run for `bench.speed.grey_levels` in a Python of their own.

It reads pickled requests from its input, and answers each with a pickle.
"""

import logging
import os
import pickle
import sys
import time

import numpy as np
from scipy.ndimage import find_objects

os.environ.update(PICTOLOGICS_DISABLE_WARMUP="1", NUMBA_NUM_THREADS="1", OMP_NUM_THREADS="1")


def regions(image, labels, levels):
    """Return a job that describes each region as a skilled user would: cropped, and in NumPy."""
    from pictologics.features.texture import calculate_all_texture_features

    image, labels = (x.reshape(-1, *x.shape[-2:]) for x in (image, labels))

    def describe(label, box):
        values, mask = image[box], labels[box] == label
        inside = values[mask]
        low, high = float(inside.min()), float(inside.max())
        scaled = (values.astype(float) - low) * levels / (high - low)
        quantized = np.clip(scaled, 0, levels - 1).astype(np.int32) + 1
        return calculate_all_texture_features(quantized, mask.view(np.uint8), levels)

    return lambda: [describe(k, box) for k, box in enumerate(find_objects(labels), start=1)]


def maps(levels, window, family, names):
    """Return a job that maps a volume of levels from 1, without the extractor's HDF5 file."""
    import SimpleITK
    from flash_radiomics import RadiomicsFeatureExtractor
    from flash_radiomics.voxel import compute_native_voxel_features

    extractor = RadiomicsFeatureExtractor(
        backend="cpu", binWidth=1, kernelRadius=window // 2, num_threads=1
    )
    extractor.disableAllFeatures()
    extractor.enableFeaturesByName(**{family: names})
    image = SimpleITK.GetImageFromArray(levels.astype(float))
    mask = SimpleITK.GetImageFromArray(np.ones(levels.shape, np.uint8))

    def run():
        found = compute_native_voxel_features(extractor, image, mask, "x", **extractor.settings)
        return [SimpleITK.GetArrayFromImage(found[f"x_{family}_{name}"]) for name in names]

    return run


def serve():
    logging.disable(logging.WARNING)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    job = None
    while sys.stdin.buffer.peek(1):
        # A new job is answered with its result. None runs the job again, to be timed.
        if request := pickle.load(sys.stdin.buffer):
            name, *arguments = request
            job = {"regions": regions, "maps": maps}[name](*arguments)
        start = time.process_time()
        result = job()
        pickle.dump((result if request else None, time.process_time() - start), answers)
        answers.flush()


if __name__ == "__main__":
    serve()

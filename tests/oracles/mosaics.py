"""Images of known regions, for the segmenter."""

import numpy as np

from oracles.images import texture

BLURS = {3: (0.5, 0.5), 7: (0.4, 1.8), 200: (1.8, 0.4)}


def mosaic(shape, seed):
    rows, cols = np.indices(shape)
    truth = np.array(list(BLURS), np.uint8)[(rows + 2 * cols) // 130 % 3]
    image = np.zeros(shape)
    for label, blur in BLURS.items():
        values = texture(shape, seed + label, blur)
        image += (truth == label) * (128 + 25 * (values - values.mean()) / values.std())
    return image.clip(0, 255).astype(np.uint8), truth


IMAGE, TRUTH = mosaic((120, 170), 0)
STROKES = TRUTH * (np.arange(120) % 30 == 10)[:, None]
NEW, NEW_TRUTH = mosaic((333, 401), 1)

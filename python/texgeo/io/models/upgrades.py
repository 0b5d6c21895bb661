"""Brings the state that earlier versions saved up to the present format."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

FORMAT = 2


class Saved(NamedTuple):
    """An estimator as its file has it. An upgrade edits the two dictionaries."""

    name: str
    parameters: dict[str, Any]
    fitted: dict[str, Any]
    """Empty if it was saved before any fit."""


def upgrade(saved: Saved, format_: int) -> None:
    """Take an estimator of an earlier format through each step since."""
    for step in _STEPS[format_ - 1 :]:
        step(saved)


def _from_format_1(saved: Saved) -> None:
    match saved.name:
        case "WaveletSIRV":
            saved.fitted.update(by_count_=True, last_iterate_=True)
        case "WaveletGGD" | "LocalBinaryPatterns":
            saved.fitted["by_count_"] = True
        case "Cooccurrence" | "HaralickFeatures" if (
            saved.fitted or saved.parameters["value_range"] is not None
        ):
            saved.fitted["by_count_"] = True
        case "TextureClassifier" if saved.fitted:
            _classifier_from_format_1(saved)
        case "TextureSegmenter":
            _segmenter_from_format_1(saved)
        case "IntrinsicPriorClassifier" if saved.fitted:
            saved.fitted["exponent_"] = None  # Its probabilities were the posterior.


def _classifier_from_format_1(saved: Saved) -> None:
    """It had one recipe, and each decision used all the columns that it could."""
    parts = ("derivatives", "sirv", "patterns", "colour_moments")
    recipe = (parts, ("hot_pixels", "frames", "flat_areas"), 0)
    saved.fitted.update(recipe_=recipe, spectral_bands_=0, by_count_=True)
    for name, size in (("grey_", 679), ("colour_", 689)):
        if isinstance(head := saved.fitted.get(name), dict):
            head.update(columns=np.arange(size), knee=np.inf)


def _segmenter_from_format_1(saved: Saved) -> None:
    """It had the cells alone, under one Potts model."""
    saved.parameters["detail"] = "auto"
    if not saved.fitted:
        return
    if isinstance(scale := saved.fitted.get("scale_"), dict):
        scale["by_count"] = True
    neighbours = [0.0169, 0.0529, 0.1197, 0.1954, 0.2302, 0.1954, 0.1197, 0.0529, 0.0169]
    blend = {
        "cell_gain": 5.0,
        "coupling": 4.0,
        "steps": 5,
        "neighbours": np.array(neighbours, np.float32),
        "finish": np.array([0.0152, 0.2188, 0.532, 0.2188, 0.0152], np.float32),
        "cell_weight": 1.0,
        "cell_floor": 0.0,
        "pixel_weight": 0.0,
        "edge_contrast": 0.0,
    }
    saved.fitted.update(detail_=0.5, network_=None, blend_=blend)


_STEPS: list[Callable[[Saved], None]] = [_from_format_1]

# The estimators that the reader of format 1 runs as this version does, with the parameters and the
# state that it knows or can ignore.
_PAIRS = "levels offsets value_range value_range_ by_count_"
_HISTOGRAMS = "ndim value_range shape_ ndim_ value_range_ n_features_in_ feature_names_in_"
_KNOWN_TO_FORMAT_1 = {
    "WaveletGGD": "wavelet levels boundary method by_count_",
    "TangentSpace": "reference_",
    "IntrinsicPriorClassifier": "rule shrinkage n_centroids random_state classes_ centroids_ "
    "centroid_classes_ variances_ exponent_",
    "LocalBinaryPatterns": "radii points by_count_",
    "Cooccurrence": f"{_PAIRS} symmetric",
    "HaralickFeatures": f"{_PAIRS} features average",
    "NormalizeGain": f"{_HISTOGRAMS} mean_",
    "TangentKernelSVC": f"{_HISTOGRAMS} gamma nu embedding random_state classes_ nu_ components_ "
    "mixing_ intercept_",
}


def lowest_format(saved: Saved) -> int:
    """Return the earliest format whose reader labels images as this version does."""
    known = _KNOWN_TO_FORMAT_1.get(saved.name)
    return 1 if known and {*saved.parameters, *saved.fitted} <= set(known.split()) else FORMAT

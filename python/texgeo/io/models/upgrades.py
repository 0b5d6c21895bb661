"""Brings the state that earlier versions saved up to the present format."""

from collections.abc import Callable
from typing import Any, NamedTuple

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
        case "IntrinsicPriorClassifier" if saved.fitted:
            saved.fitted["exponent_"] = None  # Its probabilities were the posterior.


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

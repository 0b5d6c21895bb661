"""The classifiers and descriptors that have a name at the command line."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import texgeo  # Its names load on use, so that `texgeo --help` can list these without scikit-learn.


def _pipeline(*steps: Any) -> Any:
    from sklearn.pipeline import make_pipeline

    from texgeo.images.pipeline import ImagePipeline

    return ImagePipeline(make_pipeline(*steps).steps)


METHODS: dict[str, Callable[[], Any]] = {
    "texture": lambda: texgeo.TextureClassifier(),
    "sirv": lambda: _pipeline(texgeo.WaveletSIRV(), texgeo.IntrinsicPriorClassifier()),
    "ggd": lambda: _pipeline(texgeo.WaveletGGD(), texgeo.IntrinsicPriorClassifier()),
    "tangent-kernel": lambda: _pipeline(
        texgeo.Cooccurrence(), texgeo.NormalizeGain(), texgeo.TangentKernelSVC()
    ),
}
DESCRIPTORS: dict[str, Callable[[], Any]] = {
    "haralick": lambda: texgeo.HaralickFeatures(value_range="image"),
    "grey-levels": lambda: texgeo.GreyLevelFeatures(),
    "patterns": lambda: texgeo.LocalBinaryPatterns(),
    "ggd": lambda: texgeo.WaveletGGD(),
    "sirv": lambda: texgeo.WaveletSIRV(),
    "cooccurrence": lambda: texgeo.Cooccurrence(value_range="image"),
}


def make_estimators(
    choices: Mapping[str, Any],
    known: Mapping[str, Callable[[], Any]],
    parameters: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Return a fresh estimator for each choice, which is a name in ``known`` or an estimator.

    Each of ``parameters`` is set on every step that has it. Named choices take ``seed``.
    """
    from sklearn.base import BaseEstimator, clone

    from texgeo.evaluation.stages import steps_of
    from texgeo.images.transformer import ImageTransformer

    parameters = parameters or {}
    estimators = {}
    accepted: set[str] = set()
    for name, choice in choices.items():
        if isinstance(choice, str) and choice not in known:
            raise ValueError(f"{choice!r} is not one of {', '.join(known)}")
        estimator = known[choice]() if isinstance(choice, str) else clone(choice)
        wanted = {"random_state": seed, **parameters} if isinstance(choice, str) else parameters
        for step in steps_of(estimator):
            own = step.get_params(deep=False) if isinstance(step, BaseEstimator) else {}
            accepted.update(own)
            if settings := {key: wanted[key] for key in own if key in wanted}:
                step.set_params(**settings)
            if isinstance(step, ImageTransformer) and not step._learns():
                step.transform([])  # Refuses a bad parameter now, or each file would be blamed.
        estimators[name] = estimator
    check_parameters(parameters, accepted, ", ".join(map(str, choices)))
    return estimators


def check_parameters(names: Iterable[str], accepted: Collection[str], owner: str) -> None:
    if unknown := sorted(set(names) - set(accepted)):
        raise ValueError(
            f"{unknown[0]!r} is not a parameter of {owner}; "
            f"choose from {', '.join(sorted(accepted))}"
        )

"""What `texgeo train`, `predict` and `evaluate` do with the method defects."""

from pathlib import Path
from typing import Any

METHOD = "defects"
UNUSED = "does not go with the method defects"
_MISSING = "this version has no method defects"


def is_detector(model: Any) -> bool:
    return False


def train(data: Path, output: Path, parameters: dict[str, Any]) -> None:
    raise ValueError(_MISSING)


def predict(
    detector: Any, sources: list[Path], inputs: list[Path], output: Path | None, form: str | None
) -> None:
    raise ValueError(_MISSING)


def evaluate(
    data: Path,
    parameters: dict[str, Any],
    report: Path | None,
    output: Path | None,
    form: str | None,
) -> None:
    raise ValueError(_MISSING)

from pathlib import Path

import pytest

import texgeo
from texgeo.evaluation.methods import METHODS


def test_the_demo_shows_every_method_at_work(shell):
    outcome = shell("demo")
    assert texgeo.get_config()["instruction_set"] in outcome.err
    rows = [line.split() for line in outcome.out.splitlines()[2:]]
    best = {method: float(kappa) for method, size, kappa, *_ in rows if size == "20"}
    assert list(best) == list(METHODS)
    assert min(best.values()) > 0.85


def test_the_seed_decides_the_splits_and_the_gains(shell):
    line = "evaluate photos -m ggd,tangent-kernel --tile 32 --runs 2 --train-sizes 3 --gain 0.5"
    first = shell(line)
    assert [row["method"] for row in first.rows] == ["ggd", "tangent-kernel"]
    assert shell(line, "--threads", 1).out == first.out
    assert shell(line, "--seed", 1).out != first.out


def test_outputs_are_written(shell):
    shell("evaluate photos -m ggd --runs 2 -o scores.csv --report page.html")
    assert Path("scores.csv").read_text().startswith("method,train_size,kappa,kappa_std,accuracy")
    assert "3 classes, 42 files" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("evaluate photos --train-sizes 14", 1, "at most 13"),
        ("evaluate photos --train-sizes some", 2, "as in 2,5,10"),
        ("evaluate photos --gain 1", 1, "below 1"),
        ("evaluate photos --runs 1000000", 1, "100,000"),
        ("evaluate photos --report page.pdf", 1, ".html"),
        ("demo --save-data photos", 1, "not empty"),
    ],
)
def test_mistakes_get_a_message(shell, line, code, message):
    assert message in shell(line, code=code).err

import os
from pathlib import Path

import pytest

import texgeo


def test_similar_and_cluster_write_tables_and_sheets(shell):
    Path("new/grass-14.png").rename(os.fsdecode(b"new/$\xe9^$.png"))
    Path("photos/empty.png").touch()
    outcome = shell("similar photos new -n 2 --sheet a.png -o a.csv", code=3)
    assert "empty.png" in outcome.err
    lines = Path("a.csv").read_text().splitlines()
    assert (lines[0], len(lines)) == ("query,rank,path,distance", 13)
    rows = shell("cluster mosaic.png --tile 128 -k 2 --sheet b.png").rows
    assert list(rows[0]) == ["path", "row", "column", "cluster", "distance"]
    assert {row["cluster"] for row in rows} == {"1", "2"}
    assert [texgeo.read_image(name).shape[0] // 192 for name in ("a.png", "b.png")] == [6, 2]


@pytest.mark.parametrize("method", ["ggd", "tangent-kernel"])
def test_a_scene_gives_a_table_a_raster_and_a_preview(shell, method):
    Path("photos/grass").rename("photos/$x^$")
    shell("train photos --tile 64 -o m.texgeo -m", method)
    rows = shell("predict m.texgeo mosaic.png --raster classes.npy --preview heat.png").rows
    assert rows == shell("predict m.texgeo mosaic.png").rows
    names = texgeo.load("m.texgeo").classes_[texgeo.read_image("classes.npy").ravel() - 1]
    assert names.tolist() == [row["label"] for row in rows]
    assert Path("heat.png").exists()


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ("new --tile 32 --raster a.tif", 2, "--raster takes one image"),
        ("mosaic.png --raster a.tif", 1, "give their side"),
        ("mosaic.png --overlap 4", 1, "are for tiles"),
        ("mosaic.png --tile 32 --overlap 32", 1, "must be under the tile"),
        ("mosaic.png --tile 32 --preview mosaic.png", 1, "also an input"),
        ("mosaic.png --tile 32 --raster a.png --preview a.png", 1, "two outputs"),
        ("mosaic.png --all-probabilities", 1, "gives no probabilities"),
    ],
)
def test_options_that_cannot_work_are_refused(shell, options, code, message):
    shell("train photos -m tangent-kernel -o m.texgeo")
    outcome = shell(f"predict m.texgeo {options}", code=code)
    assert message in outcome.err and outcome.out == ""


def test_evaluate_takes_a_column_of_groups_and_a_test_set(shell):
    rows = [f"{path},{path.parent.name},{path.stem[-1]}" for path in Path("photos").glob("*/*")]
    Path("all.csv").write_text("\n".join(["path,label,batch", *rows]))
    assert "10 groups" in shell("evaluate all.csv -m ggd --runs 2 --group batch").err
    rows = [f"{path},{path.name.split('-')[0]}" for path in Path("new").iterdir()]
    Path("new.csv").write_text("\n".join(["path,label", *rows]))
    [row] = shell("evaluate photos -m ggd --test new.csv").rows
    assert (row["train_size"], row["kappa"]) == ("14", "1.0")
    assert "also an input" in shell("evaluate photos --test new.csv -o new.csv", code=1).err

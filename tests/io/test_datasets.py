import csv
import json

import pytest

from texgeo import find_images, read_dataset, write_table

ROWS = [("007/a b.png", "007"), ("NA/deep/b.PNG", "NA"), ("été/c.jpg", "été")]
CLEAN = "path,label\n" + "".join(f"{path},{label}\n" for path, label in ROWS)


@pytest.fixture
def folder(tmp_path):
    junk = [".DS_Store", "007/Thumbs.db", "007/._a.png", "NA/notes.txt", "__MACOSX/007/a.png"]
    for name in [*dict(ROWS), *junk, ".cache/x.png"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


def test_only_images_are_found_in_a_stable_order(folder):
    (folder / "NA/loop").symlink_to(folder)
    assert find_images(folder) == [folder / path for path, _ in ROWS]
    assert read_dataset(folder).labels == ["007", "NA", "été"]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "\n\n,\n").encode(),
        CLEAN.replace(",", " , ").encode(),
        CLEAN.replace("/", "\\").encode(),
        CLEAN.replace("path,label", "File Name,CLASS").encode(),
        CLEAN.replace("deep/b.PNG", "Deep/B.png").encode(),
        CLEAN.replace("é", "e\u0301").encode(),
        f"sep=,\nMy photographs\n\n{CLEAN}".encode(),
        "\n".join(["label,n,path", *(f'"{b}",1,"{a}"' for a, b in ROWS[::-1] * 2)]).encode(),
    ],
)
def test_tables_as_spreadsheets_save_them(folder, content):
    (folder / "labels.csv").write_bytes(content)
    assert read_dataset(folder / "labels.csv") == read_dataset(folder)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header"),
        (CLEAN.removeprefix("path,label\n"), "no header"),
        (CLEAN + "gone.png,x", "line 5: there is no file 'gone.png'"),
        (CLEAN + "007/a b.png,8", "both '007' and '8'"),
        (CLEAN + "007/a b.png,", "label is empty"),
        (CLEAN + "007/a b.png,red,dark", "more cells"),
        ("path,label\n", "lists no image"),
    ],
)
def test_faulty_tables_name_the_cause(folder, content, message):
    (folder / "labels.csv").write_text(content, encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        read_dataset(folder / "labels.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_short_labels_of_symbols_stay_as_typed(folder, encoding):
    (folder / "labels.csv").write_text("path,label\n007/a b.png,²\nNA/deep/b.PNG,€", encoding)
    assert read_dataset(folder / "labels.csv").labels == ["²", "€"]


def test_labels_that_look_the_same_are_one_class(folder):
    table = "path,label\n007/a b.png,red oak\nNA/deep/b.PNG,red\xa0oak\u200b\nété/c.jpg,ash"
    (folder / "labels.csv").write_text(table, encoding="utf-8")
    assert read_dataset(folder / "labels.csv").labels == ["ash", "red oak", "red oak"]


def test_pictures_that_cannot_be_read_are_mentioned(folder):
    (folder / "007/phone.HEIC").touch()
    with pytest.warns(UserWarning, match="phone.HEIC; convert"):
        assert len(find_images(folder)) == 3


def test_images_outside_class_folders(folder):
    (folder / "loose.png").touch()
    with pytest.warns(UserWarning, match="loose.png"):
        assert len(read_dataset(folder).paths) == 3
    (folder / "007/b.png").touch()
    with pytest.raises(ValueError, match="no sub-folders"):
        read_dataset(folder / "007")
    assert read_dataset(folder / "007", file_classes=True).labels == ["a b", "b"]


def test_formulas_stay_text_in_csv_and_read_back(folder):
    labels = ["=1+1", "'@x", "-1"]
    rows = [{"path": path, "label": label} for (path, _), label in zip(ROWS, labels, strict=True)]
    write_table(rows, folder / "out.csv")
    with (folder / "out.csv").open(encoding="utf-8") as file:
        assert [row["label"] for row in csv.DictReader(file)] == ["'=1+1", "''@x", "-1"]
    assert read_dataset(folder / "out.csv").labels == sorted(labels)


def test_json_has_null_for_nan(tmp_path):
    write_table([{"label": "=1", "value": float("nan")}], tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text()) == [{"label": "=1", "value": None}]


def test_awkward_text_and_every_digit_survive(tmp_path):
    row = {'a,"b"': 'x;=1\r\n"y"', "n": -3, "third": 1 / 3, "tiny": -2.5e-300, "none": None}
    write_table([row | {"infinite": float("inf")}], tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        [read] = csv.DictReader(file)
    assert read == {name: str(value or "") for name, value in row.items()} | {"infinite": ""}
    row["path"] = "caf\udce9.png"  # a Latin-1 file name, as Python reads it
    write_table([row], tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text()) == [row]

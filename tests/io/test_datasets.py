import csv
import json
import os
import subprocess
import sys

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
        (CLEAN.replace(",007", ',"007'), "quotation mark joins"),
        (CLEAN + "Total,", "line 5: .*delete the row"),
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


@pytest.mark.parametrize("target", ["..", "link", "nowhere"])
@pytest.mark.parametrize("name", ["link", "link.png"])
def test_a_bad_link_is_named_and_stops_nothing(folder, name, target):
    (folder / "NA" / name).symlink_to(name if target == "link" else target)
    if (name, target) == ("link.png", "nowhere"):
        assert folder / "NA/link.png" in find_images(folder)
        return
    with pytest.warns(UserWarning, match="NA/link"):
        assert find_images(folder) == [folder / path for path, _ in ROWS]


def test_a_loop_is_not_called_missing(tmp_path):
    (loop := tmp_path / "loop.csv").symlink_to("loop.csv")
    for use in (read_dataset, lambda path: write_table([], path)):
        with pytest.raises(OSError, match="symbolic links"):
            use(loop)


def test_latin_1_names_are_found_and_legible(tmp_path):
    (tmp_path / "caf\udce9").mkdir()
    (tmp_path / "caf\udce9/a.png").touch()
    (tmp_path / "labels.csv").write_text("path,label\ncafé/a.png,café", "cp1252")
    assert read_dataset(tmp_path / "labels.csv") == read_dataset(tmp_path)
    assert read_dataset(tmp_path).labels == ["café"]


@pytest.mark.parametrize(
    "content",
    [
        "path,label\n007/a b.png,砂".encode("cp932"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-16")[:-1],
        CLEAN.encode("utf-8-sig") + b"\xe9",
    ],
)
def test_no_character_is_replaced(folder, content):
    (folder / "labels.csv").write_bytes(content)
    with pytest.raises(ValueError, match="CSV UTF-8"):
        read_dataset(folder / "labels.csv")


def grouped(folder, header, *cells, **options):
    rows = [f"{path},{label},{cell}" for (path, label), cell in zip(ROWS, cells, strict=True)]
    (folder / "labels.csv").write_text("\n".join([f"path,label,{header}", *rows[::-1]]), "utf-8")
    return read_dataset(folder / "labels.csv", **options).groups


@pytest.mark.parametrize("header", ["group", "Patient ID", "specimen_id", "SITE", "patients"])
def test_groups_follow_their_files(folder, header):
    assert grouped(folder, header, "01", "P2", " p2") == ["01", "P2", "P2"]
    assert grouped(folder, header, "01", "P2", "P2", group="") is None


def test_several_columns_of_groups(folder):
    assert grouped(folder, "specimen,patient", "a,1", "b,1", "c,2") == ["1", "1", "2"]
    assert grouped(folder, "group,patient", "a,1", "b,1", "b,2") == ["a", "a", "a"]
    assert grouped(folder, "site,patient", "a,1", "a,2", "b,3") == ["1", "2", "3"]
    assert grouped(folder, "site,patient", "a,1", "a,2", "b,3", group="Site") == ["a", "a", "b"]


def test_missing_groups(folder):
    assert grouped(folder, "roll", "1", "2", "3") is None
    assert grouped(folder, "site", "", "", "") is None
    with pytest.raises(ValueError, match="line 3: 'patient' is empty"):
        grouped(folder, "patient", "1", "", "3")
    with pytest.raises(ValueError, match="no column 'batch', only: path, label, roll"):
        grouped(folder, "roll", "1", "2", "3", group="batch")
    with pytest.raises(ValueError, match="is a folder"):
        read_dataset(folder, group="batch")


def test_accents_are_found_in_an_ascii_locale(folder):
    (folder / "labels.csv").write_text(CLEAN, "utf-8")
    code = "from texgeo import read_dataset as r; "
    code += "print(ascii(r('labels.csv').labels + r('.').labels))"
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    shown = subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=plain, text=True)
    assert shown.strip() == ascii(["007", "NA", "été"] * 2)

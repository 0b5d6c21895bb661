import json
import struct
from pathlib import Path

import numpy as np
import pytest
import rasterio.warp
from numpy.testing import assert_array_equal

from oracles.scenes import GRID, write_scene
from texgeo import write_image
from texgeo.io.labels import open_labels
from texgeo.io.rasters import open_raster
from texgeo.io.strokes import open_strokes

pyogrio = pytest.importorskip("pyogrio")
pytestmark = pytest.mark.usefixtures("in_an_empty_folder")
BOXES = [(12, 8, 20, 14), (2, 3, 30, 25), (35, 30, 60, 38)]
"""Left, top, right and bottom. The first lies in the second, and the last juts out."""


def ring(box, crs=None):
    left, top, right, bottom = box
    x, y = np.array([[left, right, right, left, left], [top, top, bottom, bottom, top]], float)
    if crs:
        x, y = rasterio.warp.transform(GRID["crs"], crs, 5e5 + 10 * x, 4e6 - 10 * y)
    return np.column_stack([x, y])


def painted(*values):
    labels = np.zeros((40, 50), int)
    for n in (1, 0, 2):
        left, top, right, bottom = BOXES[n]
        labels[top:bottom, left:right] = values[n]
    return labels


def write_layer(name, crs, layer=None, **fields):
    shapes = [struct.pack("<BIII", 1, 3, 1, 5) + ring(box, crs).tobytes() for box in BOXES]
    columns = [np.array(v, object if isinstance(v[0], str) else None) for v in fields.values()]
    pyogrio.raw.write(
        name,
        np.array(shapes, object),
        columns,
        list(fields),
        layer=layer,
        crs=crs,
        geometry_type="Polygon",
    )


def write_json(records, crs=None, boxes=BOXES, **more):
    shapes = [{"type": "Polygon", "coordinates": [ring(box, crs).tolist()]} for box in boxes]
    features = [
        {"type": "Feature", "geometry": shape, "properties": record}
        for shape, record in zip(shapes, records, strict=True)
    ]
    Path("a.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": features} | more)
    )


@pytest.fixture
def scene(in_an_empty_folder):
    write_scene("scene.tif", np.ones((40, 50), np.uint8))
    with open_raster("scene.tif") as raster:
        yield raster


@pytest.fixture
def picture(in_an_empty_folder):
    write_image("picture.png", np.ones((40, 50), np.uint8))
    return open_raster("picture.png")


@pytest.mark.parametrize("crs", ["EPSG:32631", "EPSG:4326", "EPSG:3857"])
@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.geojson"])
def test_polygons_in_any_system_fall_on_their_pixels(scene, name, crs):
    write_layer(name, crs, parcel=[7, 70_000, 7], Class=["forêt", "water", "forêt"])
    with open_labels(name, scene) as regions:
        assert_array_equal(regions[:, :], painted(1, 2, 3))
    with open_labels(name, scene, field="PARCEL") as regions:
        for window in (np.s_[:, :], np.s_[9:33, 15:44], np.s_[::3, 1::4], np.s_[26:29, :]):
            assert_array_equal(regions[window], painted(7, 70_000, 7)[window])
    with open_strokes(name, scene) as strokes:
        assert_array_equal(strokes[:, :].filled(), painted(1, 2, 1))
        assert (strokes.names, strokes.classes.tolist()) == ({1: "forêt", 2: "water"}, [1, 2])


@pytest.mark.parametrize("image", ["scene", "picture"])
def test_qupath_annotations_are_in_pixels(request, image):
    kinds = [{"name": "Tumor", "color": [200, 0, 0]}, {"name": "Stroma", "color": [9, 200, 9]}]
    write_json([{"objectType": "annotation", "classification": kinds[n]} for n in (0, 1, 0)])
    with open_strokes("a.geojson", request.getfixturevalue(image)) as strokes:
        assert_array_equal(strokes[:, :].filled(), painted(2, 1, 2))
        assert strokes.names == {1: "Stroma", 2: "Tumor"}
        assert strokes.colours == {1: (9, 200, 9), 2: (200, 0, 0)}


@pytest.mark.parametrize("crs", [None, "EPSG:4326", "EPSG:32631"])
def test_geojson_that_names_no_system(scene, crs):
    write_json([{}] * 3, crs)
    with open_labels("a.geojson", scene) as regions:
        assert_array_equal(regions[:, :], painted(1, 2, 3))


def test_polygons_drawn_below_the_axis(picture):
    write_json([{}] * 3, boxes=np.multiply(BOXES, [1, -1, 1, -1]))
    with open_labels("a.geojson", picture) as regions:
        assert_array_equal(regions[:, :], painted(1, 2, 3))


def test_holes_parts_and_lines(picture):
    rings = [ring(box).tolist() for box in BOXES]
    shapes = [
        {"type": "MultiPolygon", "coordinates": [[rings[1], rings[0]], [rings[2]]]},
        {"type": "LineString", "coordinates": [[0.5, 0.5], [9.5, 0.5]]},
    ]
    Path("a.json").write_text(json.dumps(shapes))
    expected = painted(0, 1, 1)
    expected[0, :10] = 2
    with open_labels("a.json", picture) as regions:
        assert_array_equal(regions[:, :], expected)


def test_zero_is_a_class_and_an_id(picture):
    write_json([{"code": n} for n in (0, 1, 2)])
    with open_strokes("a.geojson", picture) as strokes:
        assert_array_equal(strokes[:, :].filled(9), np.where(painted(1, 1, 1), painted(0, 1, 2), 9))
    with open_labels("a.geojson", picture, field="code") as regions:
        assert_array_equal(regions[:, :], painted(1, 2, 3))
        assert regions.names == {1: "0", 2: "1", 3: "2"}


@pytest.mark.parametrize(
    ("box", "value", "message"),
    [
        ((90, 0, 99, 9), "b", "cover no pixel.*: b"),
        ((1, 1, 1.2, 9), "b", ": b"),
        (BOXES[0], None, "1 feature"),
    ],
)
def test_a_lost_label_is_named(picture, box, value, message):
    write_json([{"class": "a"}, {"class": value}], boxes=[BOXES[1], box])
    with pytest.warns(UserWarning, match=message), open_strokes("a.geojson", picture) as strokes:
        assert strokes.classes.tolist() == [1]


def test_refusals_name_the_cause(scene, picture):
    write_layer("a.gpkg", "EPSG:32631", age=[1, 2, 3], crop=[1, 2, 3])
    for layer in ("fields", "roads"):
        write_layer("two.gpkg", "EPSG:32631", layer, crop=[1, 2, 3])
    write_json([{"class": 1}], boxes=[(900, 900, 950, 950)])
    Path("link.json").write_text(
        json.dumps({"type": "FeatureCollection", "features": [], "crs": {"type": "link"}})
    )
    Path("other.gpkg").write_text("<OGRVRTDataSource/>")
    for name, image, field, message in [
        ("a.gpkg", scene, None, "--field; it has age, crop"),
        ("a.gpkg", scene, "kind", "no field 'kind', only: age, crop"),
        ("a.gpkg", picture, "crop", "has no position"),
        ("two.gpkg", scene, None, r"2 layers of shapes \(fields, roads\)"),
        ("a.geojson", scene, None, "outside scene.tif"),
        ("link.json", scene, None, "EPSG code"),
        ("other.gpkg", scene, None, "not a .gpkg file"),
        ("picture.png", scene, "crop", "only polygons have fields"),
    ]:
        with (
            pytest.raises(ValueError, match=f"^{name}: .*{message}"),
            open_strokes(name, image, field=field),
        ):
            pass


def test_a_latin_1_name(scene):
    write_layer("a.shp", "EPSG:4326", crop=[1, 2, 3])
    for path in list(Path().glob("a.*")):
        path.rename(f"caf\udce9{path.suffix}")
    with open_labels("caf\udce9.shp", scene, field="crop") as regions:
        assert_array_equal(regions[:, :], painted(1, 2, 3))

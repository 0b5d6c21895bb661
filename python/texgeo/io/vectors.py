"""Reads the shapes and fields of a GeoPackage, a Shapefile or GeoJSON."""

import io
import json
import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from texgeo.images.batches import Array

POLYGON_SUFFIXES = (".gpkg", ".shp", ".geojson", ".json")
_SIGNATURES = {".gpkg": b"SQLite format 3\0", ".shp": b"\0\0\x27\x0a"}
_LONGITUDE_LATITUDE = "OGC:CRS84"


class Layer:
    """Features as GeoJSON spells them, with all of their points in one array."""

    crs: Any = None
    usual_crs: Any = None
    """The system that the format implies, but that many of its files are not in."""
    crs_by_default = False
    """Programs state this system for any coordinates, unless they are told another."""

    def __init__(self, features: list[Any]) -> None:
        self.shapes = [feature.get("geometry") for feature in features]
        self._records = [dict(feature.get("properties") or {}) for feature in features]
        self.in_pixels = any({"objectType", "object_type"} & set(row) for row in self._records)
        """QuPath wrote it."""
        self.colours: dict[Any, tuple[int, ...]] = {}
        for feature, record in zip(features, self._records, strict=True):
            if "id" in feature:
                record.setdefault("id", feature["id"])
            if isinstance(given := record.get("classification"), dict):
                name = given.get("name") or ": ".join(given.get("names", ()))
                record["classification"] = name
                if isinstance(given.get("color"), list):
                    self.colours[name] = tuple(given["color"])
        self.fields = list(dict.fromkeys(name for record in self._records for name in record))
        owned = [[*_points(shape)] if shape else [] for shape in self.shapes]
        self.shapes = [
            shape if own else None for shape, own in zip(self.shapes, owned, strict=True)
        ]
        self._lists = [point for own in owned for point in own]
        self._starts = np.cumsum([0, *map(len, owned)])[:-1]
        self.points = np.array([point[:2] for point in self._lists], float).reshape(-1, 2).T

    def column(self, field: str) -> list[Any]:
        """Return each feature's value, or None. The field's letter case matters only if it must."""
        alike = [name for name in self.fields if name.casefold() == field.casefold()]
        if field not in alike and len(alike) != 1:
            raise ValueError(f"it has no field {field!r}, only: {', '.join(self.fields) or 'none'}")
        values = [record.get(field if field in alike else alike[0]) for record in self._records]
        values = [value.strip() or None if isinstance(value, str) else value for value in values]
        return [str(value) if isinstance(value, dict | list) else value for value in values]

    def move_to(self, points: Array) -> None:
        """Take columns and rows as the points. The shapes get the rows negated, as on a map."""
        self.points = points
        for point, (column, row) in zip(self._lists, points.T.tolist(), strict=True):
            point[:] = column, -row

    def boxes(self) -> Array:
        """Return the least and the greatest coordinates of each shape, as ``(n, 4)``."""
        drawn = np.array([shape is not None for shape in self.shapes])
        boxes = np.zeros((len(drawn), 4))
        ends = [
            end.reduceat(self.points.T, self._starts[drawn]) for end in (np.minimum, np.maximum)
        ]
        boxes[drawn] = np.hstack(ends)
        return boxes


def read_layer(path: Path) -> Layer:
    from rasterio.crs import CRS

    if path.suffix.lower() in _SIGNATURES:
        content, system = _through_ogr(path)
        layer = Layer(json.loads(content)["features"])
        layer.crs = CRS.from_user_input(system) if system else None
        if layer.crs and not (layer.crs.is_geographic or layer.crs.is_projected):
            layer.crs = None
    else:
        # OGR would fetch a coordinate system that the file gives as a link.
        document = json.loads(path.read_bytes())
        layer = Layer(_features(document))
        layer.usual_crs = CRS.from_user_input(_LONGITUDE_LATITUDE)
        if isinstance(document, dict) and (declared := document.get("crs")):
            layer.crs = _named_system(declared.get("properties", {}).get("name", ""))
    layer.crs_by_default = bool(layer.crs and layer.crs.is_geographic) and bool(
        (abs(layer.points) > [[360], [90]]).any()
    )
    return layer


def _named_system(name: str) -> Any:
    """Return the system that ``EPSG:32633``, or OGC's URN or address for it, stands for."""
    from rasterio.crs import CRS

    words = name.upper().replace("/", ":").split(":")
    if words[-1] == "CRS84":
        return CRS.from_user_input(_LONGITUDE_LATITUDE)
    authority = next((word for word in words if word in ("EPSG", "ESRI")), None)
    if authority is None or not words[-1].isdecimal():
        raise ValueError(
            "its coordinate system is not given by an EPSG code; save it as GeoPackage"
        )
    return CRS.from_authority(authority, words[-1])


def _features(document: Any) -> list[Any]:
    if isinstance(document, list):
        return [feature for item in document for feature in _features(item)]
    kind = document.get("type") if isinstance(document, dict) else None
    if kind == "FeatureCollection":
        return document["features"]
    if kind == "Feature":
        return [document]
    if kind and ("coordinates" in document or "geometries" in document):
        return [{"geometry": document}]
    raise ValueError("it is not GeoJSON; export the polygons as GeoJSON or GeoPackage")


def _through_ogr(path: Path) -> tuple[bytes, str | None]:
    """Return the file's only layer as GeoJSON, and its coordinate system."""
    with path.open("rb") as file:
        # OGR goes by content, and has formats that refer to servers.
        if not file.read(16).startswith(_SIGNATURES[path.suffix.lower()]):
            raise ValueError(f"it is not a {path.suffix} file; export the polygons again")
    if not find_spec("pyogrio"):
        raise ModuleNotFoundError(f"{path} is read by pyogrio; install texgeo[geo]")
    import pyogrio

    from texgeo.io.local import utf8_name

    with utf8_name(path) as name, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided|Measured")
        layers = [layer for layer, kind in pyogrio.list_layers(name) if kind]
        if len(layers) != 1:
            raise ValueError(
                f"it has {len(layers)} layers of shapes ({', '.join(layers)}); export one alone"
            )
        about, ids, shapes, columns = pyogrio.raw.read(
            name, layer=layers[0], force_2d=True, return_fids=True, datetime_as_string=True
        )
        fields, content = list(about["fields"]), io.BytesIO()
        # A GeoPackage keeps its key apart from the other fields.
        if key := pyogrio.read_info(name, layer=layers[0])["fid_column"]:
            fields, columns = [*fields, key], [*columns, ids]
        pyogrio.raw.write(
            content, shapes, columns, fields, driver="GeoJSON", geometry_type="Unknown"
        )
    return content.getvalue(), about["crs"]


def _points(node: Any) -> Iterator[list[float]]:
    if isinstance(node, dict):
        node = node.get("coordinates", node.get("geometries")) or []
    if node and isinstance(node[0], int | float):
        yield node
    else:
        for child in node:
            yield from _points(child)

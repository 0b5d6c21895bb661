"""Keeps GDAL to files on this machine.

GDAL follows the names inside a VRT, and opens a mask or overview beside a file with any driver,
among them those for web services. So each such file is checked before GDAL sees it.
"""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from texgeo.io.formats import HEAD_BYTES, identify

GDAL_OPTIONS = {"CPL_VSIL_CURL_ALLOWED_FILENAME": "none", "GDAL_VRT_ENABLE_PYTHON": "NO"}
_RASTER_SIDECARS = (".msk", ".ovr", ".MSK", ".OVR")
_NAMING_KEYS = ("filename", "dataset", "path", "_dem")
"""How the names of the VRT elements and metadata items that hold a file's name end."""
_REMOTE_OVERVIEWS = re.compile(rb"OVERVIEW_FILE[^<]*(://|/vsi)", re.IGNORECASE)
_NO_NETWORK = "texgeo reads nothing over a network, so point it to a local copy"
_SOURCE_FORMATS = ("GTiff", "JP2OpenJPEG", "PNG", "JPEG", "BMP", "GIF", "WEBP", "VRT")


def check_local(path: Path, checked: set[Path] | None = None) -> set[Path]:
    """Return the files that ``path`` is made of, all of which must be images on this machine."""
    checked = set() if checked is None else checked
    if (real := Path(os.path.realpath(path))) in checked:
        return checked
    checked.add(real)
    for sidecar in (Path(f"{path}{suffix}") for suffix in _RASTER_SIDECARS):
        if sidecar.exists() and _format(sidecar) != "GTiff":
            raise ValueError(f"{sidecar.name} beside it is not a TIFF; move it away")
    metadata = Path(f"{path}.aux.xml")
    if metadata.exists() and _REMOTE_OVERVIEWS.search(metadata.read_bytes()):
        raise ValueError(f"{metadata.name} names overviews elsewhere; {_NO_NETWORK}")
    if _format(path) != "VRT":
        return checked
    for name, relative, raw in _references(ElementTree.parse(path).getroot()):
        target = real.parent / name if relative else Path(name)
        if "://" in name or name.startswith("/vsi") or not target.is_file():
            raise ValueError(f"it refers to {name!r}, which is no file here; {_NO_NETWORK}")
        if not raw:
            if _format(target) not in _SOURCE_FORMATS:
                raise ValueError(f"texgeo does not read its source {name!r}; convert it to TIFF")
            check_local(target, checked)
    return checked


@contextmanager
def utf8_name(path: Path) -> Iterator[str]:
    """Give a name that GDAL can take, by linking to a file whose own is not UTF-8."""
    path = path.absolute()
    if str(path).encode(errors="replace").decode() == str(path):
        yield str(path)
        return
    with tempfile.TemporaryDirectory(prefix="texgeo-") as folder:
        for sibling in path.parent.iterdir():
            if sibling.name.startswith(f"{path.stem}."):
                Path(folder, f"file{sibling.name.removeprefix(path.stem)}").symlink_to(sibling)
        yield str(Path(folder, f"file{path.suffix}"))


def _format(path: Path) -> str | None:
    with path.open("rb") as file:
        return identify(file.read(HEAD_BYTES))


def _references(parent: ElementTree.Element) -> Iterator[tuple[str, bool, bool]]:
    """Yield each name, whether it starts from the VRT's folder, and whether it is raw bytes."""
    raw = parent.get("subClass") == "VRTRawRasterBand"
    for element in parent:
        settings = {key.lower(): value for key, value in element.attrib.items()}
        key = settings.get("key", settings.get("name", element.tag))
        for role, text in [(key, element.text or ""), *settings.items()]:
            if role.lower().endswith(_NAMING_KEYS) and text.strip():
                yield text.strip(), settings.get("relativetovrt", "1" if raw else "0") != "0", raw
        yield from _references(element)

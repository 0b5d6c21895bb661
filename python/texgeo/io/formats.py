"""Tells a file's format from its first bytes, and opens it with the decoder for that format."""

import io
import os
import re
import stat

from texgeo.io import photographs
from texgeo.io.atomic import PathLike
from texgeo.io.plain_tiff import open_plain_tiff
from texgeo.io.sources import Source, open_array

TIFF_SUFFIXES = (".tif", ".tiff")
NIFTI_SUFFIXES = (".nii", ".nii.gz")
IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".pbm", ".pgm", ".ppm", ".pnm", ".webp", ".gif"}
    | {".jp2", ".j2k", ".avif", ".npy", ".btf", ".tf8", ".svs", ".qptiff", *TIFF_SUFFIXES}
)
"""What a folder is searched for."""

# The names are those of GDAL's drivers, where it has one.
_SIGNATURES = re.compile(
    rb"(?P<PNG>\x89PNG)|(?P<JPEG>\xff\xd8\xff)|(?P<GTiff>II[*+]\0|MM\0[*+])|(?P<BMP>BM)"
    rb"|(?P<PNM>P[1-6f][\s#])|(?P<GIF>GIF8)|(?P<WEBP>RIFF....WEBP)|(?P<AVIF>....ftyp.{0,40}avi[fs])"
    rb"|(?P<JP2OpenJPEG>\0\0\0\x0cjP  |\xff\x4f\xff\x51)|(?P<NPY>\x93NUMPY)"
    rb"|(?P<VRT>[^\0]*<VRTDataset)",
    re.DOTALL,
)
_PHOTOGRAPHS = {
    "PNG": photographs.open_png,
    "JPEG": photographs.open_jpeg,
    "BMP": photographs.open_bmp,
    "PNM": photographs.open_netpbm,
    "GIF": photographs.open_gif,
    "WEBP": photographs.open_webp,
    "AVIF": photographs.open_avif,
}
_JP2_CMYK = b"colr\1\0\0\0\0\0\x0c"
"""The box that declares inks, which GDAL passes over."""
HEAD_BYTES = 1024
_SMALL_BYTES = 2**20


def identify(head: bytes) -> str | None:
    match = _SIGNATURES.match(head, 0, HEAD_BYTES)
    return match.lastgroup if match else None


def open_source(path: PathLike, volume: bool = False) -> tuple[Source, str]:
    """Return what a file stores, and the name of its format."""
    name = os.fspath(path)
    status = os.stat(name)  # noqa: PTH116 (a Path would be parsed anew for each small file)
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        raise ValueError("it is not an ordinary file; save the image first")
    with io.FileIO(name) as file:
        small = status.st_size <= _SMALL_BYTES
        content = file.readall() if small else file.read(HEAD_BYTES)
        kind = identify(content)
        if kind in _PHOTOGRAPHS and not small:
            file.seek(0)
            content = file.readall()
    if not content:
        raise ValueError("the file is empty; copy it again")
    if name.lower().endswith(NIFTI_SUFFIXES):
        raise ValueError("it is a volume, and this job takes images; see texgeo.read_volume")
    if kind is None:
        raise ValueError("it is not an image in a format that texgeo reads; save it as PNG or TIFF")
    if kind == "NPY":
        return open_array(name, volume), kind
    if kind == "VRT" and not name.lower().endswith(".vrt"):
        raise ValueError("it is a VRT, which reads other files; end its name in .vrt to allow that")
    endings = (".aux.xml", ".msk", ".MSK") if name[-1].isupper() else (".aux.xml", ".msk")
    has_sidecar = any(os.access(name + ending, os.F_OK) for ending in endings)
    if kind == "GTiff":
        if small and not has_sidecar and (plain := open_plain_tiff(content)):
            return plain, kind
        from texgeo.io.tiff import open_tiff

        return open_tiff(name, has_sidecar), kind
    if kind in _PHOTOGRAPHS:
        source = _PHOTOGRAPHS[kind](content)
        if not has_sidecar or kind not in ("PNG", "JPEG", "BMP", "GIF", "WEBP") or source.depth > 1:
            return source, kind
    from texgeo.io.gdal import GdalSource

    scene = GdalSource(name, kind)
    if kind == "JP2OpenJPEG" and scene.count == 4 and _JP2_CMYK in content[:HEAD_BYTES]:
        scene.white = 2 ** (8 * scene.dtype.itemsize) - 1
    if kind in _PHOTOGRAPHS:
        # A GIS leaves a file of statistics beside whatever it has shown.
        if not (scene.has_mask or scene.scales or any(n is not None for n in scene.nodata)):
            scene.close()
            return source, kind
        scene.orientation, scene.lossy = source.orientation, source.lossy
    return scene, kind

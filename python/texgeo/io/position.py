"""Where a raster lies on the ground."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

_POSITIONED_FORMATS = ("GTiff", "JP2OpenJPEG", "VRT", "PNG", "JPEG", "BMP", "GIF", "WEBP", "PNM")


@dataclass(frozen=True)
class Position:
    """rasterio's objects. Any of them may be missing."""

    crs: Any
    transform: Any
    gcps: Any
    rpcs: Any

    def regridded(self, to_former: Any) -> "Position":
        """Return the position of another grid, given the 3×3 matrix from its pixels to ours."""
        from rasterio import Affine
        from rasterio.control import GroundControlPoint
        from rasterio.rpc import RPC

        to_new = np.linalg.inv(to_former)
        gcps = []
        for point in self.gcps:
            column, row, _ = (to_new @ (point.col, point.row, 1)).tolist()
            gcps.append(GroundControlPoint(row, column, point.x, point.y, point.z, point.id))
        transform, rpcs = self.transform, self.rpcs
        if transform is not None:
            transform = Affine(*(as_matrix(transform) @ to_former)[:2].ravel().tolist())
        if rpcs:
            # RPCs count from the centre of the first pixel.
            offsets = to_new @ (rpcs.samp_off + 0.5, rpcs.line_off + 0.5, 1) - 0.5
            scales = to_new @ (rpcs.samp_scale, rpcs.line_scale, 0)
            terms, axes = rpcs.to_dict(), ("samp", "line")
            for n, (axis, former) in enumerate(
                zip(axes, axes if to_new[0, 0] else axes[::-1], strict=True)
            ):
                terms |= {f"{axis}_off": float(offsets[n]), f"{axis}_scale": float(scales[n])}
                for part in ("num_coeff", "den_coeff"):
                    terms[f"{axis}_{part}"] = getattr(rpcs, f"{former}_{part}")
            rpcs = RPC(**terms)
        return Position(self.crs, transform, gcps, rpcs)

    def matches(self, other: "Position", shape: tuple[int, ...]) -> bool:
        """Tell whether both put every pixel of a raster within half a pixel of the same place."""
        ours, theirs = self.pixel_to_ground(), other.pixel_to_ground()
        if ours is None or theirs is None:
            return True
        height, width = shape[:2]
        corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
        ground = theirs @ corners
        ground[:2] = reproject(ground[:2], other.crs, self.crs)
        return bool(abs(np.linalg.solve(ours, ground) - corners).max() <= 0.5)

    def pixel_to_ground(self) -> Any:
        """Return the 3×3 matrix of the transform, or that which fits the control points best."""
        if self.transform is not None:
            return as_matrix(self.transform)
        if len(self.gcps) < 3:
            return None
        pixels, ground = np.array([[(p.col, p.row, 1), (p.x, p.y, 1)] for p in self.gcps]).swapaxes(
            0, 1
        )
        return np.linalg.lstsq(pixels, ground)[0].T


def as_matrix(transform: Any) -> Any:
    return np.reshape(tuple(transform), (3, 3))


def reproject(points: Any, source: Any, target: Any) -> Any:
    """Return ``(2, n)`` coordinates in the ``target`` system; NaN if there is no way to it."""
    if not source or not target or source == target:
        return points
    import rasterio.warp

    try:
        return np.array(rasterio.warp.transform(source, target, *points))
    except Exception:  # GDAL's errors have no public base class.
        return np.full(np.shape(points), np.nan)


def read_position(path: Path, kind: str) -> Position | None:
    """Return the position that a file, or a world file beside it, gives."""
    if kind not in _POSITIONED_FORMATS:
        return None
    import rasterio

    from texgeo.io.gdal import ignoring_no_position
    from texgeo.io.local import GDAL_OPTIONS, utf8_name

    with rasterio.Env(**GDAL_OPTIONS), utf8_name(path) as name:
        try:
            with ignoring_no_position():
                dataset = rasterio.open(name, driver=kind)
        except (
            rasterio.errors.RasterioIOError
        ):  # A dialect that GDAL does not know has no position.
            return None
        with dataset:
            transform = None if dataset.transform.is_identity else dataset.transform
            gcps, gcp_crs = dataset.gcps if transform is None else ([], None)
            position = Position(dataset.crs or gcp_crs, transform, gcps, dataset.rpcs)
    return position if position.crs or transform is not None or gcps or position.rpcs else None

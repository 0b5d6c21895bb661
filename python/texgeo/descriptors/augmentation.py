"""The transformed copies of a training image, from which invariances are learned."""

from collections.abc import Iterable
from typing import NamedTuple

from texgeo.runtime.arguments import choice

INVARIANCES = ("rotation", "scale", "mirror")
_ANGLES = 16


class Copy(NamedTuple):
    """A crop, then a mirroring, a turn and a zoom. ``texgeo/recipes.hpp`` defines the fields."""

    crop: float = 1
    down: float = 0.5
    across: float = 0.5
    mirrored: bool = False
    angle: float = 0
    zoom: float = 1


CROPS = (Copy(crop=5 / 8, down=0, across=0), Copy(crop=5 / 8, down=1, across=1))
"""They show how one texture varies from place to place, even with one image a class."""
ZOOMS = (Copy(zoom=2**-0.5), Copy(zoom=2**0.5))


def plan_copies(invariances: Iterable[str] | str | None) -> list[Copy]:
    """Return the copies to make of each image."""
    given = [invariances] if isinstance(invariances, str | int | float) else invariances or ()
    names = {choice("an invariance", name, INVARIANCES) for name in given}
    zooms = ZOOMS if "scale" in names else ()
    copies = [*CROPS, *zooms]
    if "rotation" in names:
        copies += _turns(zooms, mirror="mirror" in names)
    elif "mirror" in names:
        flips = [Copy(mirrored=True), Copy(mirrored=True, angle=180)]
        copies += [*flips, Copy(angle=180)]
        copies += [flip._replace(zoom=zoomed.zoom) for flip in flips for zoomed in zooms]
    return copies


def _turns(zooms: tuple[Copy, ...], mirror: bool) -> list[Copy]:
    """Cover all angles, zooms and mirrorings without making each of their 96 combinations.

    Most textures look much the same after half a turn. So the second half of the circle carries
    the mirroring, and gives each angle the zoom that the first half did not.
    """
    step, half = 360 / _ANGLES, _ANGLES // 2
    turns = [Copy(mirrored=mirror and k >= half, angle=k * step) for k in range(1, _ANGLES)]
    if mirror:
        turns.append(Copy(mirrored=True))
    for k in range(_ANGLES if zooms else 0):
        zoomed = zooms[k % 2] if k < half else zooms[1 - k % 2]
        turns.append(zoomed._replace(mirrored=mirror and k % 4 >= 2, angle=(k + 0.5) * step))
    return turns

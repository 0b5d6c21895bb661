"""Model files. See docs/model-format.md."""

from texgeo.io.models.archive import load, save
from texgeo.io.models.reading import Reading, keep_reading, reading_of

__all__ = ["Reading", "keep_reading", "load", "reading_of", "save"]

"""Reads a spec in any version and layout into one OpenAPI 3.1-shaped document."""

from clientsmith.spec.document import Document
from clientsmith.spec.loading import load
from clientsmith.spec.pointers import child, segments

__all__ = ["Document", "child", "load", "segments"]

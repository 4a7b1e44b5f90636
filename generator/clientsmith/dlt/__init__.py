"""The streams of a project file as a source for dlt, which loads them anywhere."""

from clientsmith.dlt.resources import source

__all__ = ["source"]

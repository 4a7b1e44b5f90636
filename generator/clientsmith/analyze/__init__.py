"""From a loaded spec to the IR."""

from clientsmith.analyze.api import analyze

__all__ = ["analyze"]

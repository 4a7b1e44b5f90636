"""From the IR to the text of a package."""

from clientsmith.render.package import Target, render

__all__ = ["Target", "render"]

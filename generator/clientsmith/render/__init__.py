"""From the IR to the text of a package."""

from clientsmith.render.package import render
from clientsmith.render.pyproject import build_files, pyproject_text
from clientsmith.render.target import Target

__all__ = ["Target", "build_files", "pyproject_text", "render"]

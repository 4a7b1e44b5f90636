"""From the IR to the text of a package."""

from clientsmith.render.package import render, render_package, warm_up
from clientsmith.render.pyproject import build_files, pyproject_text
from clientsmith.render.reuse import Earlier
from clientsmith.render.target import Target

__all__ = [
    "Earlier",
    "Target",
    "build_files",
    "pyproject_text",
    "render",
    "render_package",
    "warm_up",
]

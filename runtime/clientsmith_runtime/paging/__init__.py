"""Pagination styles, and what a style of your own is made of."""

from .protocol import Fetched, Next, Style
from .styles import Cursor, LastId, LinkHeader, NextUrl, Offset, PageNumber

__all__ = [
    "Cursor",
    "Fetched",
    "LastId",
    "LinkHeader",
    "Next",
    "NextUrl",
    "Offset",
    "PageNumber",
    "Style",
]

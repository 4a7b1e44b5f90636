"""The pagination styles, and the parts from which to write your own.

A style says where a page's items are, and how to ask for the next page. Pass one to
`client.paginate(call, style)` or to `pager.using(style)`.
"""

from typing import TYPE_CHECKING

from ..base.lazy import import_on_first_use

if TYPE_CHECKING:
    from .protocol import Fetched, Next, Style
    from .styles import Auto, Cursor, LastId, LinkHeader, NextUrl, Offset, PageNumber

import_on_first_use(
    __name__,
    dict.fromkeys(["Fetched", "Next", "Style"], "protocol")
    | dict.fromkeys(
        ["Auto", "Cursor", "LastId", "LinkHeader", "NextUrl", "Offset", "PageNumber"],
        "styles",
    ),
)

__all__ = [
    "Auto",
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

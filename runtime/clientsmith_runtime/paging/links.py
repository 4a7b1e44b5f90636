"""Reading the Link header (RFC 8288)."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..base.urls import without_query

# A quoted value may hold commas, semicolons, escaped quotes and text like a link.
_PARAMETER = re.compile(
    r"""\s*;\s*([^\s=;,]*)\s*(?:=\s*(?:"((?:[^"\\]|\\.)*)"?|([^,;<]*)))?"""
)
_TARGET = re.compile(r'"(?:[^"\\]|\\.)*"?|<([^<>]*)>')


class Link(NamedTuple):
    """One link of a response."""

    url: str
    parameters: dict[str, str]
    """The parameters by their names in lower case. Of a repeated one, the first counts."""

    @property
    def relations(self) -> list[str]:
        """The relations in lower case, with "previous" written as "prev"."""
        names = self.parameters.get("rel", "").strip("'").lower().split()
        return ["prev" if name == "previous" else name for name in names]


def links_of(headers: Mapping[str, str], url: str = "") -> Iterator[Link]:
    """Yield the links of the response from `url`, unless they are anchored elsewhere."""
    text, end = headers.get("Link", ""), 0
    while target := _TARGET.search(text, end):
        parameters: dict[str, str] = {}
        end = target.end()
        while match := _PARAMETER.match(text, end):
            quoted, bare = re.sub(r"\\(.)", r"\1", match[2] or ""), match[3] or ""
            parameters.setdefault(match[1].lower(), quoted or bare.strip())
            end = match.end()
        if target[1] is not None and _is_own(parameters.get("anchor", ""), url):
            yield Link(target[1].strip(), parameters)


def _is_own(anchor: str, url: str) -> bool:
    address = without_query(anchor)
    return not address or ("#" not in anchor and without_query(url).endswith(address))


def find_link(headers: Mapping[str, str], relation: str, url: str = "") -> str | None:
    """Return the URL of the link with a relation, unless it is marked as having no rows."""
    for link in links_of(headers, url):
        if relation in link.relations:
            is_empty = link.parameters.get("results", "").lower() == "false"
            return None if is_empty else link.url
    return None

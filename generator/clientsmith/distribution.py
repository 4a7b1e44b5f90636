"""What a user says about the distribution that a client is published as."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

# pip would take a distribution of one of these names for its own requirement.
_REQUIRED = ("clientsmith", "httpx", "pydantic", "typing-extensions")
# This is the limit of the core metadata.
_LONGEST_LABEL = 32


@dataclass(frozen=True)
class Distribution:
    """A distribution's metadata, as it was given. None stands for what was not."""

    name: str | None = None
    version: str | None = None
    description: str | None = None
    license: str | None = None
    urls: Mapping[str, str] = field(default_factory=dict)

    def name_for(self, package: str) -> str:
        """Return the given name, or else one made from the import name."""
        return self.name or "-".join(re.findall("[a-z0-9]+", package.lower())) or "api"

    def version_for(self, api_version: str) -> str:
        """Return the given version, or else the first run of numbers in the spec's.

        That is 1.2 for "v1.2-beta", and 2024.1.31 for a date.
        """
        if self.version:
            return self.version
        numbers = r"\d{4}-\d\d-\d\d|\d{1,18}(\.\d{1,18})*"
        found = re.search(numbers, api_version, re.ASCII)
        parts = re.split("[.-]", found[0]) if found else ["0"]
        return ".".join(str(int(part)) for part in parts)


def normalized(name: str) -> str:
    """Return the spelling by which a package index tells names apart."""
    return re.sub(r"[-_.]+", "-", name).lower()


def _check_name(text: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?", text, re.ASCII):
        raise ValueError(
            f"{text!r} cannot be a distribution's name; use letters and digits, with"
            " '-', '_' or '.' between them"
        )
    if normalized(text) in _REQUIRED:
        raise ValueError(f"{text!r} is a package that clients need; use another name")


def _check_version(text: str) -> None:
    from packaging.version import VERSION_PATTERN

    if not re.fullmatch(VERSION_PATTERN, text, re.VERBOSE | re.IGNORECASE | re.ASCII):
        raise ValueError(
            f"{text!r} is not a version that pip takes; write one such as 1.4.0 or 2.0rc1"
        )


def _check_description(text: str) -> None:
    if not text or not " ".join(text.split()).isprintable() or text.splitlines()[1:]:
        raise ValueError("a distribution's description must be one line of text")


def _check_license(text: str) -> None:
    from packaging.licenses import canonicalize_license_expression

    try:
        canonicalize_license_expression(text)
    except ValueError:
        raise ValueError(
            f"{text!r} is not an SPDX licence expression; write one such as MIT or"
            " Apache-2.0, or LicenseRef-Proprietary for terms of your own"
        ) from None


CHECKS: Mapping[str, Callable[[str], None]] = {
    "name": _check_name,
    "version": _check_version,
    "description": _check_description,
    "license": _check_license,
}
"""For each field that is text, a function that raises ValueError for a bad value."""


def check_url(label: str, url: str) -> None:
    """Raise ValueError unless an index can show this link. No message quotes the URL."""
    if not 0 < len(label) <= _LONGEST_LABEL or "," in label or not label.isprintable():
        raise ValueError(
            f"{label!r} cannot be a URL's label; use up to {_LONGEST_LABEL} characters,"
            " and no comma"
        )
    if not re.fullmatch(r"https?://[^\s/?#]+\S*", url) or not url.isprintable():
        raise ValueError(f"{label} must be a URL that starts with https:// or http://")
    if "@" in urlsplit(url).netloc:
        raise ValueError(f"the URL of {label} has a login, which would be published")

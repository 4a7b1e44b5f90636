"""Filling a URL's placeholders, of which `{+name}` takes a path or a whole URL."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

from clientsmith.diagnostics import InputError
from clientsmith.extract.values import text_of
from clientsmith_runtime.base.urls import (
    has_userinfo,
    origin_of,
    path_of,
    without_fragment,
    without_query,
)
from clientsmith_runtime.tooling import Bounds

URL_PLACEHOLDER = re.compile(r"\{(\+?)([\w.-]+)\}")
_RESERVED = ":/?[]@!$&'()*+,;=%"
_HOST = re.compile(r"(?:[A-Za-z][A-Za-z0-9+.-]*:)?//[^/?#]*")
# A link may end in optional parts of a URI template, such as "{/number}" or "{?since}".
_OPTIONAL_PART = re.compile(r"\{[/?&][\w,*]+\}")


def starts_with_a_link(template: str) -> bool:
    """Return whether a value decides where a URL begins, and so may name its host."""
    return template.startswith(("{", "/{+"))


def fill_url(
    template: str, values: Mapping[str, Any], base_url: str, bounds: Bounds
) -> str:
    """Return the URL with its values, or raise InputError if it would go astray."""
    path, mark, query = template.partition("?")
    has_link = starts_with_a_link(template)
    host, queries = "", []

    def fill_path(match: re.Match[str]) -> str:
        nonlocal host
        text, is_link = _one_value(match, values), has_link and not match.start()
        if not (match[1] or is_link):
            return _escape(text)
        if is_link:
            host, text = _split_link(text, base_url, bounds, template[0] == "/")
        escaped = _escape(re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", text), _RESERVED)
        own_path, _, own_query = escaped.partition("?")
        steps = set(re.split(r"[/\\]", unquote(own_path)))
        if steps & {".", ".."} or (steps == {""} and not (is_link and host)):
            raise InputError(f"{match[0]} in the URL needs a path without '.' or '..'")
        queries.append(own_query)
        # The template has the slashes on both sides of the value.
        if match.string[match.end() :].startswith("/"):
            own_path = own_path.rstrip("/")
        if is_link or match.string[: match.start()].endswith("/"):
            own_path = own_path.lstrip("/")
        return own_path

    path = URL_PLACEHOLDER.sub(fill_path, path.removeprefix("/") if has_link else path)
    if has_link:
        path = f"{host}/{path.removeprefix('/')}"
    query = URL_PLACEHOLDER.sub(lambda match: _escape(_one_value(match, values)), query)
    query = "&".join(filter(None, [*queries, query]))
    return f"{path}?{query}" if query or mark else path


def _escape(text: str, safe: str = "") -> str:
    return quote(text, safe, errors="surrogatepass")


def _one_value(match: re.Match[str], values: Mapping[str, Any]) -> str:
    value = values[match[2]]
    if isinstance(value, list | dict) or value in ("", ".", ".."):
        raise InputError(
            f"{match[0]} in the URL needs one value, and not '', '.' or '..'"
        )
    return text_of(value)


def _split_link(
    link: str, base_url: str, bounds: Bounds, is_under_base: bool
) -> tuple[str, str]:
    """Return a link's scheme and host, or "" if it is under the base URL, and its rest."""
    link, base_url = _OPTIONAL_PART.sub("", link), without_query(base_url)
    own_host = _HOST.findall(base_url)[0]
    if not (match := _HOST.match(link)):
        # A path that repeats the base URL's own is written from the root.
        root = path_of(base_url).rstrip("/")
        is_from_root = root and not is_under_base and link.startswith(f"{root}/")
        return own_host if is_from_root else "", link
    host, rest = match[0], without_fragment(link[match.end() :])
    if host.startswith("//"):
        host = own_host.partition("//")[0] + host
    origin = "" if has_userinfo(host) or re.search(r"[\s\\]", host) else origin_of(host)
    if not origin:
        raise InputError("its URL must be of http or https, and hold no password")
    if origin in (origin_of(base_url), *bounds.alias_origins):
        return own_host, rest
    if origin not in bounds.trusted_origins:
        raise InputError(
            f"its URL is on {origin}, and the credentials are for {origin_of(base_url)}."
            " Give that server with --base-url, or a --client that lists it in"
            " trusted_origins, or in alias_origins if it means the base URL"
        )
    return host, rest

"""Reading a proxy's URL, and choosing among the environment's proxies."""

import re
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

import httpx

from ..base.lazy import require
from ..errors import ConfigError


def parse_proxy(url: str, setting: str) -> httpx.Proxy:
    """Return the proxy at `url`, or raise a ConfigError that names `setting`."""
    proxy = None
    # httpx's errors quote the URL with its password.
    with suppress(ValueError, TypeError, httpx.InvalidURL):
        proxy = httpx.Proxy(url if "://" in url else f"http://{url}")
    # An "@" that is still there means that part of the password was read as the host.
    if not proxy or not proxy.url.host or "@" in str(proxy.url):
        raise ConfigError(
            f"{setting} must be a URL such as http://user:password@host:3128, with any"
            " '/', '?' or '#' in the password percent-encoded"
        )
    if proxy.url.scheme.startswith("socks"):
        require("socksio", "a SOCKS proxy")
    return proxy


def choose_proxy(origin: str, proxies: Mapping[str, str]) -> httpx.Proxy | None:
    """Return the proxy for an origin, given what `urllib.request.getproxies` found."""
    scheme, _, host = origin.partition("://")
    if "no" in proxies:
        entries = filter(None, map(str.strip, proxies["no"].lower().split(",")))
        is_exempt = any(_covers(entry, origin) for entry in entries)
    else:  # Windows and macOS have a list of exceptions in their settings.
        is_exempt = bool(urllib.request.proxy_bypass(host))
    name = scheme if scheme in proxies else "all"
    if is_exempt or name not in proxies:
        return None
    return parse_proxy(proxies[name], f"{name.upper()}_PROXY")


def _covers(entry: str, origin: str) -> bool:
    """Return whether an entry of NO_PROXY names an origin, by the rules of httpx."""
    if "://" not in entry:
        address = entry.partition("/")[0]
        if address.count(":") > 1 and "[" not in address:
            address = f"[{address}]"
        # Any other name stands for its subdomains too.
        is_exact = re.fullmatch(r"\*|localhost|\d+(\.\d+){3}|\[.*", address)
        entry = f"all://{address}" if is_exact else f"all://*{address}"
    target = urlsplit(origin)
    try:
        rule = urlsplit(entry)
        if rule.scheme not in ("all", target.scheme):
            return False
        if rule.port not in (None, target.port):
            return False
    except ValueError:  # Other programs read the variable too, each in its own syntax.
        return False
    pattern, host = rule.hostname or "*", target.hostname or ""
    if pattern == "*" or pattern.startswith("*."):
        return host.endswith(pattern[1:])
    if pattern.startswith("*"):
        return f".{host}".endswith(f".{pattern[1:]}")
    return host == pattern

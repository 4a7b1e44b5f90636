"""How long a response's headers say to wait."""

from __future__ import annotations

import datetime as dt
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from ..messages.response import AnyResponse

_REMAINING = re.compile(r"rate-?limit.*remaining")
_DURATION = re.compile(r"(\d+(?:\.\d+)?)(ms|[hms])", re.ASCII)
_THROTTLING_CODE = re.compile(
    rb'("__type"\s*:\s*"|<Code>)[\w.#]*(Throttl|ThroughputExceeded|RequestLimitExceeded)'
)
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
# A reset is a delay, a Unix time, or one in milliseconds; only its size tells which.
_UNIX_SECONDS, _UNIX_MILLISECONDS = 1e9, 1e12
# A longer wait is a misreading, such as of nanoseconds, and would stop a client for good.
_MAX_SECONDS = 366 * 86400


def is_throttled(response: AnyResponse) -> bool:
    """Return whether this is a 429, a 400 that means one, or a 403 with a wait."""
    if response.status == 400:
        return bool(_THROTTLING_CODE.search(response.content[:1000]))
    if response.status == 403:
        return requested_delay(response.headers) is not None
    return response.status == 429


def requested_delay(headers: Mapping[str, str]) -> float | None:
    """Return the wait from Retry-After, or else from the rate limit's headers."""
    delay = seconds_until(headers.get("retry-after", ""), headers)
    if delay is not None and delay <= _MAX_SECONDS:
        return delay
    # A reset that has passed, while the server still refuses, says nothing useful.
    return quota_reset_delay(headers) or None


def quota_reset_delay(headers: Mapping[str, str]) -> float | None:
    """Return the time until the quota resets, if the headers show that it is spent."""
    limits = {name: value for name, value in headers.items() if "limit" in name}
    delays: list[float] = []
    for name, value in limits.items():
        if name == "ratelimit":
            delays += _spent_policies(value)
        elif _REMAINING.search(name) and re.fullmatch(r"0+(\.0*)?", value.strip()):
            reset = name.replace("remaining", "reset")
            text = limits.get(f"{reset}-after") or limits.get(reset, "")
            if (delay := seconds_until(text, headers)) is not None:
                delays.append(delay)
    return max((each for each in delays if each <= _MAX_SECONDS), default=None)


def _spent_policies(value: str) -> list[float]:
    """Read `"a";r=0;t=5, "b";r=9;t=60`, or `limit=9, remaining=0, reset=5`."""
    delays = []
    for policy in value.split(",") if ";" in value else [value]:
        reset = re.search(r"\b(?:t|reset)=(\d+)", policy)
        if reset and re.search(r"\b(r|remaining)=0\b", policy):
            delays.append(float(reset[1]))
    return delays


def seconds_until(text: str, headers: Mapping[str, str] | None = None) -> float | None:
    """Read a delay ("90", "1m30s"), a Unix time or a date as seconds from now."""
    if text and not _DURATION.sub("", text):
        return sum(float(n) * _SECONDS_IN[unit] for n, unit in _DURATION.findall(text))
    if re.fullmatch(r"\d+(\.\d*)?", text, re.ASCII):
        number = float(text)
        if number < _UNIX_SECONDS:
            return number
        moment: float | None = number / 1000 if number > _UNIX_MILLISECONDS else number
    else:
        moment = _parse_date(text)
    if moment is None:
        return None
    # The Date header has only whole seconds, so it is used only if our clock disagrees.
    now, server_now = time.time(), _parse_date((headers or {}).get("date", ""))
    if server_now is not None and not 0 <= now - server_now < 2:
        now = server_now
    return max(0.0, moment - now)


def _parse_date(text: str) -> float | None:
    parse = dt.datetime.fromisoformat if text[:4].isdigit() else parsedate_to_datetime
    try:
        moment = parse(text)
        return moment.replace(tzinfo=moment.tzinfo or dt.UTC).timestamp()
    except (ValueError, OverflowError):
        return None

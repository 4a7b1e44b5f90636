"""How long a reply's headers say to wait."""

from __future__ import annotations

import datetime as dt
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..messages.response import Response

_REMAINING = re.compile(r"rate-?limit.*remaining")
_DURATION = re.compile(r"(\d+(?:\.\d+)?)(ms|[hms])", re.ASCII)
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
# A reset is a delay, a Unix time, or one in milliseconds; only its size tells which.
_UNIX_SECONDS, _UNIX_MILLISECONDS = 1e9, 1e12


def is_throttled(response: Response[Any, Any, Any]) -> bool:
    """Some servers say 403 for 429, and then also when to come back."""
    if response.status == 403:
        return asked_for(response.headers) is not None
    return response.status == 429


def asked_for(headers: Mapping[str, str]) -> float | None:
    wait = seconds_until(headers.get("retry-after", ""), headers)
    # A reset that has passed, though the server still refuses, tells nothing.
    return (spent_for(headers) or None) if wait is None else wait


def spent_for(headers: Mapping[str, str]) -> float | None:
    """The time until the quota resets, if the headers show it spent."""
    limits = {name: value for name, value in headers.items() if "limit" in name}
    waits: list[float] = []
    for name, value in limits.items():
        if name == "ratelimit":
            waits += _spent_policies(value)
        elif _REMAINING.search(name) and _is_zero(value):
            reset = name.replace("remaining", "reset")
            wait = seconds_until(
                limits.get(f"{reset}-after") or limits.get(reset, ""), headers
            )
            waits += [] if wait is None else [wait]
    return max(waits, default=None)


def _spent_policies(value: str) -> list[float]:
    """From `"a";r=0;t=5, "b";r=9;t=60`, or from `limit=9, remaining=0, reset=5`."""
    waits = []
    for policy in value.split(",") if ";" in value else [value]:
        reset = re.search(r"\b(?:t|reset)=(\d+)", policy)
        if reset and re.search(r"\b(r|remaining)=0\b", policy):
            waits.append(float(reset[1]))
    return waits


def _is_zero(text: str) -> bool:
    return bool(re.fullmatch(r"0+(\.0*)?", text.strip()))


def seconds_until(text: str, headers: Mapping[str, str] | None = None) -> float | None:
    """From a delay ("90", "1m30s"), a Unix time or a date, in a reply's headers."""
    if text and not _DURATION.sub("", text):
        return sum(float(n) * _SECONDS_IN[unit] for n, unit in _DURATION.findall(text))
    if re.fullmatch(r"\d+(\.\d*)?", text, re.ASCII):
        number = float(text)
        if number < _UNIX_SECONDS:
            return number
        moment: float | None = number / 1000 if number > _UNIX_MILLISECONDS else number
    else:
        moment = _moment(text)
    if moment is None:
        return None
    # The server's own clock where ours disagrees with it; Date has whole seconds only.
    now, stated = time.time(), _moment((headers or {}).get("date", ""))
    return max(
        0.0, moment - (now if stated is None or 0 <= now - stated < 2 else stated)
    )


def _moment(text: str) -> float | None:
    try:
        is_iso = text[:4].isdigit()
        moment = (
            dt.datetime.fromisoformat(text) if is_iso else parsedate_to_datetime(text)
        )
        return moment.replace(tzinfo=moment.tzinfo or dt.UTC).timestamp()
    except (ValueError, OverflowError):
        return None

"""How long a reply's headers say to wait."""

import datetime as dt
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

_PREFIXES = ("x-ratelimit-", "ratelimit-", "x-rate-limit-")
# A reset is a delay, a Unix time, or one in milliseconds; only its size tells which.
_UNIX_SECONDS, _UNIX_MILLISECONDS = 1e9, 1e12


def retry_after(headers: Mapping[str, str]) -> float | None:
    return seconds_until(headers.get("retry-after", ""), headers)


def spent_for(headers: Mapping[str, str]) -> float | None:
    """The time until the quota resets, if the headers show it spent."""
    limits = {name: value for name, value in headers.items() if "limit" in name}
    waits: list[float] = []
    for name, value in limits.items():
        if name == "ratelimit" and re.search(r"\b(r|remaining)=0\b", value):
            waits += map(
                float, re.findall(r"\b(?:r|remaining)=0\W+(?:t|reset)=(\d+)", value)
            )
        elif name.startswith(_PREFIXES) and "remaining" in name and _is_zero(value):
            reset = name.replace("remaining", "reset")
            wait = seconds_until(
                limits.get(f"{reset}-after") or limits.get(reset, ""), headers
            )
            waits += [] if wait is None else [wait]
    return max(waits, default=None)


def _is_zero(text: str) -> bool:
    return bool(re.fullmatch(r"0+(\.0*)?", text.strip()))


def seconds_until(text: str, headers: Mapping[str, str] | None = None) -> float | None:
    """From a delay, a Unix time or a date, in a reply with these headers."""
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

"""What a run says of a stream, whether its rows go to a database or to dlt."""

import re

from clientsmith.extract.outcomes import Failure
from clientsmith.streams import Stream

MOST_WARNINGS = 20
MOST_SKIPS_SHOWN = 3
GAPS = (
    "since rows may be missing, none are deleted for being absent, and the next run reads"
    " from the same place again"
)
GAPS_WITHOUT_A_KEY = (
    "rows may be missing, but without a `key` they replace the old ones"
)
SHIFTED = (
    "rows moved while their pages were counted, which may have hidden others, so the next"
    " run reads from the same place again"
)
_SKIPPED = "skipped the parent"
_PATH = r"'[^']*'|[\w.*$]*[.*$][\w.*$]*|\w+(?= makes)"
_WORDINGS = {
    r"\n--query NAME=VALUE sends": " `query`, or a name such as query:NAME, sends",
    rf"--(items|pagination) (auto\b|{_PATH})": r"`\1: \2`",
    r"--(items|pagination|body|wait)\b": r"`\1`",
    "this run began without paging, and one with --overwrite reads them": "paging is off",
}


def reword(message: object) -> str:
    """Return a message of `extract` with a stream's settings in place of its flags."""
    text = str(message)
    for pattern, replacement in _WORDINGS.items():
        text = re.sub(pattern, replacement, text)
    return text


def explain_failure(stream: Stream, parent_key: str, failure: Failure) -> str:
    """Return the message for the failed call that has stopped a stream."""
    text = f"for the parent {parent_key}: " * bool(stream.parent) + reword(failure)
    if stream.parent and failure.status in (403, 404, 405, 409, 410):
        return (
            f"{text}\n`skip_statuses: [{failure.status}]` passes over such parents. If this"
            " one was deleted without a tombstone, a full run removes it."
        )
    if failure.status == 202:
        return f"{text}\n`wait: true` follows the job to its result."
    if failure.status == 401:
        return f"{text}\nCredentials come from variables such as {stream.api.upper()}_TOKEN."
    if stream.incremental and failure.status == 410:
        return f"{text}\nIf the watermark is too old, a full run starts afresh."
    return text


def explain_skip(parent_key: str, failure: Failure) -> str:
    """Return the warning for a parent whose children the server has refused."""
    return f"{_SKIPPED} {parent_key}: {failure.error}"


def is_about_a_skip(warning: str) -> bool:
    """Return whether a warning only tells of a skip, which the user has asked for."""
    return warning.startswith(_SKIPPED)


def explain_clash(stream: Stream, key: str, is_in_one_page: bool) -> str:
    """Return the error for different rows that have one key."""
    problem = f"{_name_key(stream)} is not unique: different rows have {key}"
    race = (
        ". If that row only changed while it was being read, the next run will succeed"
    )
    feed = ". If the rows are a feed of changes, write `incremental: cursor`"
    return problem + race * (not is_in_one_page) + feed * (not stream.incremental)


def explain_versions(stream: Stream, key: str) -> str:
    """Return the warning for rows with one key, of which one may be the other's update."""
    return (
        f"{_name_key(stream)} may not be unique: a row such as {key} came again in another"
        " version, and the later one was kept"
    )


def _name_key(stream: Stream) -> str:
    return f"{stream.origin('key')}: the key {', '.join(stream.key)}"

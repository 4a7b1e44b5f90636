"""The proposals as YAML, with their evidence in comments."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from clientsmith import ir
from clientsmith.discovery.proposals import Findings, Proposal, Setting

MARK = "CHECK:"
_ORDER = (
    *("operation", "", "parent", "params", "query", "body", "items", "pagination"),
    *("key", "incremental", "deleted_when", "skip_statuses"),
)
_WIDTH = 90
_LONGEST_REMARK = 120
_PLAIN = re.compile(r"[A-Za-z_][\w.-]*(:[\w.-]+)?", re.ASCII)
_PLAIN_OPERATION = re.compile(r"[A-Z]+ /[\w/{}.-]*", re.ASCII)
_YAML_WORDS = ("true", "false", "null", "yes", "no", "on", "off", "y", "n")


def write_block(findings: Findings, api: ir.Api) -> str:
    """Return the `streams` key, indented as a key of an API in the project file."""
    ready = [each for each in findings.proposals if not each.obstacle]
    blocked = [each for each in findings.proposals if each.obstacle]
    body = []
    for each in ready:
        body += ["", *_write_stream(each)]
    if blocked:
        body += [
            "",
            "# These cannot run as they are. Put a value in place of each null.",
        ]
    for each in blocked:
        body += ["", _comment(f"{MARK} {each.obstacle}")]
        body += [f"# {line}" for line in _write_stream(each)]
    if findings.left_out:
        body += ["", "# These lists are left out."]
    body += [
        _comment(f"{key}: {why}.") for key, why in sorted(findings.left_out.items())
    ]
    lines = [*_write_header(findings, api), "streams:", *_indent(body[1:])]
    # The first line is empty, in case the project file's last line has no end.
    return "\n".join(["", *_indent(_indent(lines)), ""])


def _write_header(findings: Findings, api: ir.Api) -> Iterator[str]:
    ready = [each for each in findings.proposals if not each.obstacle]
    yield _comment(f"Proposed from the spec of {_shorten(api.title)}.")
    if not findings.proposals:
        yield "# No operation in it both lists rows and only reads."
        return
    yield (
        f"# Streams: {len(ready)}. With a parent: {sum(bool(p.parent) for p in ready)}."
        f" Incremental: {sum(p.is_incremental for p in ready)}."
        f" Commented out: {len(findings.proposals) - len(ready)}."
    )
    yield "# Delete those that you do not need, and settle each line that says CHECK."
    lacking = Counter(
        setting.keys[1]
        for each in findings.proposals
        for setting in each.settings
        if setting.keys[:1] == ("params",) and setting.value is None
    )
    for name, count in lacking.most_common(3):
        if count > 2 and 3 * count > len(findings.proposals):
            yield _comment(
                f"{MARK} {count} streams lack {name}. If it has one value for you,"
                " put it under client_parameters and discover again."
            )
    held = {
        parameter.from_client
        for each in ready
        for parameter in each.listing.operation.parameters
        if parameter.from_client and parameter.is_needed
    }
    for own in api.client_parameters:
        if own.name in held and own.default is None:
            yield _comment(f"{MARK} The client must have a value for {own.name}.")


def _write_stream(proposal: Proposal) -> list[str]:
    operation = proposal.listing.operation
    summary = _shorten(operation.summary or operation.description)
    settings = sorted(proposal.settings, key=_rank)
    head = _annotate(f"{_write_value(proposal.name)}:", summary)
    return [*head, *_indent(list(_write_settings(settings, 0)))]


def _rank(setting: Setting) -> int:
    return _ORDER.index(setting.keys[0] if setting.keys else "")


def _write_settings(settings: Sequence[Setting], depth: int) -> Iterator[str]:
    """Yield the lines of one mapping. Of two settings for one key, the later wins."""
    groups: dict[object, list[Setting]] = {}
    for setting in settings:
        groups.setdefault(setting.keys[depth:][:1] or setting.doubt, []).append(setting)
    for group in groups.values():
        last = group[-1]
        if not last.keys:
            yield _comment(f"{MARK} {last.doubt}")
            continue
        key = _write_value(last.keys[depth])
        if inner := [each for each in group if each.keys[depth + 1 :]]:
            yield f"{key}:"
            yield from _indent(list(_write_settings(inner, depth + 1)))
            continue
        if last.doubt:
            yield _comment(f"{MARK} {last.doubt}")
        is_plain = last.keys == ("operation",) and _PLAIN_OPERATION.fullmatch(
            last.value
        )
        line = f"{key}: {last.value if is_plain else _write_value(last.value)}"
        line = line if last.is_active else f"# {line}"
        if last.is_active or last.value is not None:
            yield from _annotate(line, _shorten(last.evidence))


def _write_value(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_write_value(k)}: {_write_value(v)}" for k, v in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_write_value, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    is_plain = _PLAIN.fullmatch(value) and value.lower() not in _YAML_WORDS
    if is_plain or re.fullmatch(r"[1-9][sd]", value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)


def _annotate(line: str, remark: str) -> list[str]:
    """Return a line with a remark beside it, or above it if that is too long."""
    if not remark:
        return [line]
    beside = f"{line}  {_comment(remark)}"
    return [beside] if len(beside) <= _WIDTH else [_comment(remark), line]


def _comment(text: str) -> str:
    """Return text as one line of comment, whatever characters a spec has put in it."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return "# " + " ".join(printable.split())


def _shorten(text: str) -> str:
    """Return the first sentence of a spec's text, without markup and without our mark."""
    text = " ".join(re.sub(r"</?[a-z][^<>]*>", " ", text[:1000]).split())
    sentence = re.split(r"(?<=\w\w\.) ", text.replace(MARK, "Check:"))[0]
    if len(sentence) <= _LONGEST_REMARK:
        return sentence
    return sentence[:_LONGEST_REMARK].rsplit(" ", 1)[0] + " ..."


def _indent(lines: Sequence[str]) -> list[str]:
    return [line and f"  {line}" for line in lines]

"""The text of a first project file."""

import json
import re
from collections.abc import Iterable

from clientsmith import names
from clientsmith.files import relative_path
from clientsmith.job import is_name, is_taken
from clientsmith.project.reading import FORMAT
from clientsmith.spec.download import is_url

_MAY_BE_SECRET = re.compile(
    r"//[^/]*@|[?&][^=&]*(key|token|secret|sig|pass|auth|code)[^=&]*=", re.IGNORECASE
)
_HINTS = """\
    # overlays: [fixes.overlay.yaml]
    # include: {tags: [TAG], paths: ["/PATH/*"]}
    # operations:
    #   OPERATION_ID: {name: better_name, pagination: false}
    #   OTHER_ID: {routes: {409: RETRY}, retry: {retries: 2}, rate_limit: 5/s}
    # retry: {retries: 5}
    # rate_limit: [10/s, 1000/h]
    # routes: {404: SKIP}
"""


def name_for(title: str) -> str:
    """Return an import name for an API with this title."""
    name = names.snake(title, "api")
    return name if is_name(name) and not is_taken(name) else f"{name}_api"


def head(out: str) -> str:
    """Return the lines of a project file that come before its first API."""
    return f"format: {FORMAT}\nout: {_scalar(out)}\napis:\n"


def entry(
    name: str,
    spec: str,
    edition: int,
    headers: Iterable[str],
    allow_refs: Iterable[str],
) -> str:
    """One API's lines. What may be secret is left to an environment variable."""

    def variable(purpose: str) -> str:
        return "${" + names.snake(f"{name} {purpose}").upper() + "}"

    is_secret = is_url(spec) and _MAY_BE_SECRET.search(spec)
    lines = [f"spec: {variable('spec url') if is_secret else _source(spec)}"]
    lines += [f"edition: {edition}"]
    if listed := [f"  {_scalar(key)}: {variable(key)}" for key in headers]:
        lines += ["headers:", *listed]
    if listed := [f"  - {_source(each)}" for each in allow_refs]:
        lines += ["allow_refs:", *listed]
    return f"  {name}:\n" + "".join(f"    {line}\n" for line in lines) + _HINTS


def _source(given: str) -> str:
    return _scalar(given if is_url(given) else relative_path(given))


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[\w./][\w./:-]*\w", text) and text.lower() != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=False)

"""A user's templates. They see a small public context, and ours only as finished text."""

import ast
import traceback
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import jinja2

from clientsmith import ir
from clientsmith.diagnostics import InputError
from clientsmith.render import guide, python
from clientsmith_runtime.base.checks import did_you_mean

_ORIGINAL = (
    "{% block header %}{% endblock %}"
    "{% block imports %}{{ original.imports }}{% endblock %}"
    "{% block body %}{{ original.body }}{% endblock %}"
    "{% block footer %}{% endblock %}"
)


def environment(loader: jinja2.BaseLoader) -> jinja2.Environment:
    """Return a Jinja environment with the filters that every template may use."""
    templates = jinja2.Environment(
        loader=loader,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    templates.filters.update(
        docstring=python.docstring, quote=python.quote, markdown=guide.markdown
    )
    return templates


class Overrides:
    """The templates in a user's folder, each checked for syntax when it is read."""

    def __init__(self, folder: Path, known: Collection[str]) -> None:
        self._folder = folder
        self._sources = _read(folder, known)
        self._templates = environment(jinja2.FunctionLoader(self._load))
        self._originals = {f"original/{name}" for name in known}
        for name in self._sources:  # even one that this spec has no use for
            try:
                self._templates.get_template(name)
            except jinja2.TemplateSyntaxError as error:
                raise self._error(name, error.lineno, error.message) from None

    def __contains__(self, name: str) -> bool:
        return name in self._sources

    def text(self, name: str, original: str, context: Mapping[str, Any]) -> str:
        """Render the user's template, formatted if it is Python, in place of ours."""
        is_python = name.endswith(".py.jinja")
        parts = _split(original) if is_python else {"imports": "", "body": original}
        try:
            text = self._templates.get_template(name).render(context, original=parts)
        except Exception as error:  # an expression in a template can raise anything
            frames = traceback.extract_tb(error.__traceback__)
            own = [(f.filename, f.lineno) for f in frames if f.filename in self]
            is_missing = isinstance(error, jinja2.TemplateNotFound)
            problem = f"there is no template {error}" if is_missing else error
            raise self._error(*(own[-1] if own else (name, None)), problem) from None
        return self._formatted(name, text) if is_python else text

    def _load(self, name: str) -> tuple[str, str, None] | None:
        source = _ORIGINAL if name in self._originals else self._sources.get(name)
        return None if source is None else (source, name, None)

    def _formatted(self, name: str, text: str) -> str:
        try:
            compile(text, name, "exec", dont_inherit=True)
            return python.formatted(text)
        except SyntaxError as error:
            number = error.lineno or 1
            line = "".join(text.split("\n")[number - 1 : number]).strip()
            written = [each.strip() for each in self._sources[name].splitlines()]
            raise self._error(
                name,
                written.index(line) + 1 if written.count(line) == 1 else None,
                f"line {number} of its output is not Python ({error.msg}): {line}",
            ) from None
        except ValueError as error:
            problem = f"its output is not Python ({error})"
            raise self._error(name, None, problem) from None

    def _error(self, name: str, line: int | None, problem: object) -> InputError:
        place = f", line {line}" if line else ""
        return InputError(f"{self._folder / name}{place}: {problem}")


def _read(folder: Path, known: Collection[str]) -> dict[str, str]:
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder of templates")
    sources = {}
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        is_fragment = path.name.startswith("_") and path.suffix == ".jinja"
        if path.name not in known and not is_fragment:
            raise InputError(
                f"{path}: matches no template{did_you_mean(path.name, known)}"
                f" (the templates are {', '.join(sorted(known))})"
            )
        try:
            sources[path.name] = path.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(f"{path}: cannot be read as UTF-8 ({error})") from None
    return sources


def _split(source: str) -> dict[str, str]:
    """A module up to the last of its opening imports, and the rest."""
    end = 0
    for node in ast.parse(source).body:
        if not isinstance(node, ast.Expr | ast.Import | ast.ImportFrom):
            break
        end = node.end_lineno or end
    lines = source.splitlines(keepends=True)
    return {"imports": "".join(lines[:end]), "body": "".join(lines[end:])}


def public_view(value: ir.Api | ir.Group | ir.Operation) -> dict[str, Any]:
    """What docs/templates.md promises of it."""
    if isinstance(value, ir.Api):
        groups = list(map(public_view, value.groups))
        return _taken(value, "title version description") | {"groups": groups}
    if isinstance(value, ir.Group):
        members = list(map(public_view, value.operations))
        return _taken(value, "name class_name description") | {"operations": members}
    keys = "name group method path summary description deprecated"
    return _taken(value, keys) | {
        "paged": value.pagination is not None,
        "parameters": [
            _taken(each, "name wire_name location required description")
            for each in value.parameters
        ],
    }


def _taken(value: object, names: str) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names.split()}

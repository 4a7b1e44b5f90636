"""A client's surface, from its manifest and the text of its files."""

import ast
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.diff.renames import Renames
from clientsmith.diff.source import (
    Source,
    assigned,
    entries,
    expect,
    keywords,
    literal,
    subscripts,
)
from clientsmith.diff.surface import (
    Argument,
    Field,
    Model,
    Operation,
    Presence,
    Surface,
    Tags,
    Type,
    without_none,
)
from clientsmith.manifest import Manifest
from clientsmith.policies import READERS
from clientsmith_runtime import Scheme, Server
from clientsmith_runtime.operations import JSON

_MARKS = {"ReadOnly": Presence.READ_ONLY, "WriteOnly": Presence.WRITE_ONLY}


def read_folder(folder: Path, manifest: Manifest, renames: Renames) -> Surface:
    """Return the surface of the client that is on disk in `folder`.

    Its models and their fields have their new names, so that a rename is one change
    and not one for each use.
    """

    def refuse(path: str, problem: str) -> str:
        return (
            f"{folder / path}: cannot be read as generated code ({problem})."
            " Restore it from version control"
        )

    def text(path: str) -> bytes:
        return (folder / path).read_bytes()

    names = renames.model_names()
    models = {
        location: entry | {"name": names.get(entry["name"], entry["name"])}
        for location, entry in manifest.models.items()
    }
    surface = _Reader(text, replace(manifest, models=models), refuse, names).read()
    renamed = dict(surface.models)
    for old_name, fields in renames.fields.items():
        model = renamed[name := names.get(old_name, old_name)]
        own = {fields.get(key, key): field for key, field in model.fields.items()}
        renamed[name] = replace(model, fields=own)
    return replace(surface, models=renamed)


def read_files(files: Mapping[str, str], manifest: Manifest) -> Surface:
    """Return the surface of a client that is built but not written."""

    def refuse(path: str, problem: str) -> str:
        return f"the templates write a {path} that cannot be compared ({problem})"

    return _Reader(files.__getitem__, manifest, refuse, {}).read()


class _Reader:
    def __init__(
        self,
        text: Callable[[str], str | bytes],
        manifest: Manifest,
        refuse: Callable[[str, str], str],
        renamed: Mapping[str, str],
    ) -> None:
        self._renamed = renamed
        self._text, self._manifest, self._refuse = text, manifest, refuse
        self._locations = {e["name"]: at for at, e in manifest.models.items()}

    @contextmanager
    def _open(self, path: str) -> Iterator[Source]:
        """Anyone may have edited the file, so it may hold anything."""
        try:
            yield Source(self._text(path), self._locations, self._renamed)
        except KeyError as error:
            raise InputError(self._refuse(path, f"it lacks {error}")) from None
        except FileNotFoundError:
            raise InputError(self._refuse(path, "it is missing")) from None
        except SyntaxError as error:
            place = f" (line {error.lineno})" if error.lineno else ""
            raise InputError(self._refuse(path, f"{error.msg}{place}")) from None
        except (ValueError, TypeError, IndexError) as error:
            raise InputError(self._refuse(path, str(error))) from None

    def read(self) -> Surface:
        operations = {}
        for key, entry in self._manifest.operations.items():
            name = entry["name"].rpartition(".")[2]
            with self._open(f"api/{entry['name'].replace('.', '/')}.py") as source:
                paging = entry.get("pagination")
                operations[entry["name"]] = _operation(source, name, key, paging)
        models = self._models()
        with self._open("client.py") as source:
            facts = assigned(_classes(source)["_Groups"].body)
            api = keywords(expect(facts["_api"], ast.Call))
            schemes = {
                k: source.data(v) for k, v in entries(api.get("schemes")).items()
            }
            defaults = entries(facts.get("_defaults"))
            return Surface(
                operations=operations,
                models=models,
                locations=self._locations,
                servers=_servers(source, api.get("servers")),
                schemes={k: Scheme(*args, **kw) for k, (args, kw) in schemes.items()},
                security=literal(api.get("security")),
                defaults={key: ast.unparse(node) for key, node in defaults.items()},
                client_parameters=literal(api.get("client_parameters")) or {},
            )

    def _models(self) -> dict[str, Model]:
        listed = self._manifest.models
        by_module: dict[str, list[str]] = {}
        originals = {}
        for entry in listed.values():
            original = listed.get(entry.get("same_as"), entry)
            originals[entry["name"]] = original["name"]
            by_module.setdefault(original["module"], []).append(original["name"])
        declared = {}
        for module, names in by_module.items():
            with self._open(f"models/{module}.py") as source:
                classes, aliases = _classes(source), assigned(source.statements)
                for name in dict.fromkeys(names):
                    declared[name] = (
                        _class(source, classes[name])
                        if name in classes
                        else _alias(source, name, aliases[name])
                    )
        own = {name: declared[original] for name, original in originals.items()}
        whole = {name: _with_inherited(model, own) for name, model in declared.items()}
        return {name: whole[original] for name, original in originals.items()}


def _with_inherited(model: Model, declared: Mapping[str, Model]) -> Model:
    bases, fields, additional = list(model.bases), model.fields, model.additional
    for name in bases:
        base = declared[name]
        bases += [each for each in base.bases if each not in bases]
        fields, additional = {**base.fields, **fields}, additional or base.additional
    return replace(model, bases=tuple(bases), fields=fields, additional=additional)


def _classes(source: Source) -> dict[str, ast.ClassDef]:
    return {s.name: s for s in source.statements if isinstance(s, ast.ClassDef)}


def _class(source: Source, node: ast.ClassDef) -> Model:
    facts = assigned(node.body)
    return Model(
        node.name,
        bases=tuple(ast.unparse(base) for base in node.bases if source.is_model(base)),
        fields={
            ast.unparse(each.target): _field(source, each, node.name)
            for each in node.body
            if isinstance(each, ast.AnnAssign)
        },
        additional=source.type(facts.get("__additional__")),
        tags=_tags(source, facts.get("__variants__")),
        xml=ast.unparse(facts["__xml__"]) if "__xml__" in facts else "",
    )


def _field(source: Source, node: ast.AnnAssign, owner: str) -> Field:
    annotation = node.annotation
    presence = Presence.OPTIONAL if node.value else Presence.REQUIRED
    if isinstance(annotation, ast.Subscript) and source.name(annotation) in _MARKS:
        presence, annotation = _MARKS[source.name(annotation)], annotation.slice
    facts = source.field_facts(annotation)
    wire_name = facts.get("alias", ast.unparse(node.target))
    kind = source.type(annotation)
    return Field(kind, presence, wire_name, "deprecated" in facts, owner)


def _alias(source: Source, name: str, value: ast.expr) -> Model:
    tags = _tags(source, source.marker(value, "Tagged"))
    return Model(name, alias=source.type(value), tags=tags)


def _tags(source: Source, node: ast.expr | None) -> Tags | None:
    if node is None:
        return None
    call = expect(node, ast.Call)
    key, table = call.args
    variants = {tag: source.type(kind) for tag, kind in entries(table).items()}
    return Tags(literal(key), variants, source.type(keywords(call).get("default")))


def _servers(source: Source, node: ast.expr | None) -> tuple[Server, ...]:
    calls = map(source.data, expect(node, ast.List).elts if node else [])
    return tuple(replace(Server(*args, **kw), description="") for args, kw in calls)


def _operation(
    source: Source, name: str, key: str, pagination: Mapping[str, Any] | None
) -> Operation:
    facts = keywords(expect(assigned(source.statements)["OPERATION"], ast.Call))
    functions = {s.name: s for s in source.statements if isinstance(s, ast.FunctionDef)}
    signature, returned = functions[name].args, functions[name].returns
    declared = {
        k: expect(v, ast.Call) for k, v in entries(facts.get("parameters")).items()
    }
    places = {name: _place(call) for name, call in declared.items()}
    media_types: tuple[str, ...] = ()
    if "body" in facts:
        body = expect(facts["body"], ast.Call)
        media_types = tuple(map(literal, body.args))
        # These two are compared as part of the argument.
        skipped = ("required", "types")
        encoding = {k: v for k, v in keywords(body).items() if k not in skipped}
        given = ", ".join(f"{k}={ast.unparse(v)}" for k, v in encoding.items())
        places["body"] = f"Body({given})"
    defaults = [
        *reversed([*zip_longest(signature.args[::-1], signature.defaults[::-1])]),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    ]
    arguments = {}
    for each, default in defaults:
        kind = source.type(each.annotation)
        kind = without_none(kind) if default else kind
        held = keywords(declared[each.arg]) if each.arg in declared else {}
        arguments[each.arg] = Argument(
            kind,
            required=not default,
            place=places.get(each.arg, ""),
            from_client=literal(held.get("from_client")),
            is_needed=not default or bool(literal(held.get("required"))),
        )
    return Operation(
        key=key,
        arguments=arguments,
        positional=tuple(each.arg for each in signature.args),
        media_types=media_types,
        result=source.type(subscripts(expect(returned, ast.Subscript))[0]),
        replies={
            status: _contents(source, node)
            for status, node in entries(facts.get("responses")).items()
        },
        reply_headers=source.type(facts.get("reply_headers")),
        pagination=pagination,
        policies={
            key: source.code(facts[key])
            for key in (*READERS, "polling")
            if key in facts
        },
        security=literal(facts.get("security")),
        servers=_servers(source, facts.get("servers")),
        idempotency_header=literal(facts.get("idempotency_header")),
        deprecated=bool(literal(facts.get("deprecated"))),
    )


def _place(parameter: ast.Call) -> str:
    """Return how a parameter is sent, without where its value comes from."""
    unsent = ("from_client", "required", "secret")
    sent = [k for k in parameter.keywords if k.arg not in unsent]
    return ast.unparse(ast.Call(parameter.func, parameter.args, sent))


def _contents(source: Source, node: ast.expr) -> dict[str, Type]:
    if isinstance(node, ast.Dict):
        return {media: source.type(kind) for media, kind in entries(node).items()}
    return {} if isinstance(node, ast.Constant) else {JSON: source.type(node)}

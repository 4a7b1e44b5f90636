"""The files of a generated package."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib import resources
from importlib.resources.abc import Traversable
from typing import Any, Literal, NamedTuple

import jinja2

import clientsmith_runtime
from clientsmith import ir
from clientsmith.cores import in_halves
from clientsmith.models.arguments import as_argument
from clientsmith.models.declarations import Declarations, Slot
from clientsmith.models.dicts import dict_modules, dict_name, names_near_twins
from clientsmith.models.modules import lay_out, written
from clientsmith.render import (
    dicts,
    endpoints,
    first_call,
    guide,
    models,
    python,
    reference,
    webhooks,
)
from clientsmith.render.descriptions import in_markdown
from clientsmith.render.examples import examples_text
from clientsmith.render.imports import exports, import_lines, module_order
from clientsmith.render.overrides import Overrides, environment, public_view
from clientsmith.render.parts import Part, make
from clientsmith.render.policies import client_policy
from clientsmith.render.reuse import Earlier, Receipt, Reuse
from clientsmith.render.scope import Scope
from clientsmith.render.target import Target
from clientsmith_runtime import public


class Package(NamedTuple):
    """The text of each file, and the receipts of those that can be reused, by path."""

    files: dict[str, str]
    receipts: dict[str, Receipt]


def render(api: ir.Api, target: Target) -> dict[str, str]:
    """The text of each file, by its path in the package."""
    return render_package(api, target, None).files


def render_package(api: ir.Api, target: Target, earlier: Earlier | None) -> Package:
    """Render the files that `earlier` does not have. Without it, none gets a receipt."""
    return _Renderer(in_markdown(api), target).package(earlier)


def runtime_files(
    folder: Traversable | None = None, prefix: str = ""
) -> dict[str, str]:
    """Return the text of each of the runtime's modules, by `prefix` and its path."""
    files: dict[str, str] = {}
    for entry in (folder or resources.files(clientsmith_runtime)).iterdir():
        if entry.is_dir():
            files |= runtime_files(entry, f"{prefix}{entry.name}/")
        elif entry.name.endswith(".py"):
            files[prefix + entry.name] = entry.read_text(encoding="utf-8")
    return files


def warm_up() -> None:
    """Load the libraries and the templates, which the first file would have to wait for."""
    Declarations().prepare([Slot(ir.Scalar.STRING)])
    python.formatted("")
    for name in _own_templates().list_templates(["jinja"]):
        _own_templates().get_template(name)


@cache
def _own_templates() -> jinja2.Environment:
    templates = environment(jinja2.PackageLoader("clientsmith_templates", "."))
    templates.filters.update(
        statement=python.statement,
        exports=exports,
        reexported="{0} as {0}".format,
        code_span=guide.code_span,
        prose=guide.prose,
    )
    templates.globals.update(
        python=python,
        guide=guide,
        first_call=first_call,
        reference=reference,
        webhooks=webhooks,
        as_argument=as_argument,
        import_lines=import_lines,
    )
    return templates


class _Renderer:
    def __init__(self, api: ir.Api, target: Target) -> None:
        self._api, self._target = api, target
        self._declarations = Declarations()
        self._twin_names = names_near_twins(api.definitions)
        self._templates = _own_templates()
        names = self._templates.list_templates(["jinja"])
        self._overrides = target.templates and Overrides(target.templates, names)
        self._shown = {"package": target.package, "api": public_view(api)}

    def package(self, earlier: Earlier | None) -> Package:
        definitions, parts = self._api.definitions, self._parts()
        shared = sorted(self._twin_names), self._target.earlier_styles
        reuse = Reuse(earlier, definitions, shared) if earlier else None
        ours = [part for part in parts if not self._is_replaced(part)]
        made = in_halves(
            lambda half: make(half, definitions, self._declarations, reuse),
            ours[::2] + ours[1::2],  # Each half gets its share of every kind of file.
        )
        # A user's template sees the whole API, and may keep state from file to file.
        theirs = list(filter(self._is_replaced, parts))
        made += make(theirs, definitions, self._declarations)
        texts = {each.path: each.text for each in made}
        files = {part.path: texts[part.path] for part in parts}
        receipts = {each.path: each.receipt for each in made if each.receipt}
        return Package(files | self._fixed_files(), receipts)

    def _is_replaced(self, part: Part) -> bool:
        return f"{part.template}.jinja" in (self._overrides or ())

    def _parts(self) -> list[Part]:
        api = self._api
        # The hints are the examples of the whole API, which only examples.json holds.
        events = tuple(replace(each, hint={}, shared_hints={}) for each in api.webhooks)
        parts = [
            _whole("__init__.py", "package.py", self._init),
            _whole("client.py", "client.py", self._client),
            _whole("models/__init__.py", "index.py", self._index),
            _whole("README.md", "README.md", partial(self._page, "README.md")),
            _whole("testing.py", "testing.py", partial(self._page, "testing.py")),
            Part("webhooks.py", "webhooks.py", self._webhooks, events, _event_slots),
            _whole("examples.json", None, partial(examples_text, api)),
        ]
        for group in api.groups:
            parts += self._group_parts(group)
        if webhooks.kept(api):
            write = partial(self._page, "webhooks.md")
            parts.append(_whole(webhooks.PAGE, "webhooks.md", write))
        for module in lay_out(api.definitions):
            path = f"models/{module.name}.py"
            parts.append(Part(path, "models.py", self._models, module, _model_slots))
        if api.edition.typed_dicts:
            parts.append(_whole("dicts/__init__.py", None, self._dict_index))
        for module in dict_modules(api.definitions):
            path = f"dicts/{module.name}.py"
            parts.append(Part(path, "dicts.py", self._dicts, module, _dict_slots))
        return parts

    def _group_parts(self, group: ir.Group) -> Iterator[Part]:
        operations = tuple(replace(o, shared_hints={}) for o in group.operations)
        group = replace(group, operations=operations)
        write = partial(self._group, group)
        yield _whole(f"{group.folder}/__init__.py", "group.py", write)
        for each in operations:
            path = f"{group.folder}/{each.name}.py"
            yield Part(path, "endpoint.py", self._endpoint, each, endpoints.slots)
        if operations:
            yield Part(
                reference.page(group.name), "reference.md", self._reference, group
            )

    def _fixed_files(self) -> dict[str, str]:
        """Return the files that do not depend on the API."""
        files = {
            "api/__init__.py": '"""One package per group, and one module per endpoint."""\n',
            "py.typed": "",
        }
        if not (shared := self._target.runtime):
            return files | runtime_files(prefix="_runtime/")
        for name in "__init__", "testing", "webhooks":
            origin = f"{shared}.{name}".removesuffix(".__init__")
            files[f"_runtime/{name}.py"] = self._text("runtime.py", module=origin)
        return files

    def _scope(
        self,
        definitions: ir.Definitions,
        depth: int,
        own_names: Collection[str] = (),
        among: Literal["models", "dicts"] | None = None,
    ) -> Scope:
        return Scope(
            definitions, self._twin_names, self._declarations, depth, own_names, among
        )

    def _text(
        self,
        template: str,
        shown: Callable[[], dict[str, Any]] = dict,
        /,
        **context: Any,
    ) -> str:
        """`context` is for our template, and `shown` for one that replaces it."""
        name = f"{template}.jinja"
        text = self._templates.get_template(name).render(context)
        if self._overrides and name in self._overrides:
            return self._overrides.text(name, text, self._shown | shown())
        return text

    def _page(self, template: str, /, **context: Any) -> str:
        """Render a template that sees the whole API."""
        target = self._target
        whole = {"api": self._api, "target": target, "package": target.package}
        return self._text(template, **whole, **context)

    def _init(self) -> str:
        return self._page("package.py", public=public.__all__)

    def _group(self, group: ir.Group) -> str:
        return self._text(
            "group.py",
            lambda: {"group": public_view(group)},
            group=group,
            subgroups=self._groups_in(group.name),
            imported=sorted((each.name for each in group.operations), key=module_order),
        )

    def _reference(self, group: ir.Group, definitions: ir.Definitions) -> str:
        return self._text(
            "reference.md",
            lambda: {"group": public_view(group)},
            group=group,
            definitions=definitions,
        )

    def _webhooks(
        self, events: Sequence[ir.Webhook], definitions: ir.Definitions
    ) -> str:
        scope = self._scope(definitions, 0)
        code = webhooks.WebhookCode(events, scope, self._declarations)
        return self._text("webhooks.py", scope=scope, code=code)

    def _groups_in(self, parent: str) -> list[ir.Group]:
        found = (group for group in self._api.groups if group.parent == parent)
        return sorted(found, key=lambda group: module_order(group.name))

    def _client(self) -> str:
        api = self._api
        scope = self._scope(api.definitions, 0)
        variables = {
            name for o in api.operations for s in o.servers for name in s.variables
        }
        facts = clientsmith_runtime.Api(
            servers=api.servers,
            schemes=api.schemes,
            security=api.security,
            env_prefix=guide.env_prefix(self._target.package),
            operation_variables=tuple(sorted(variables)),
            user_agent=self._target.user_agent(api.version),
            client_parameters={p.name: p.default for p in api.client_parameters},
            scopes=api.scopes,
        )
        groups = self._groups_in("")
        defaults = [
            (option, client_policy(value, scope))
            for option, value in sorted(self._target.defaults.items())
        ]
        return self._page(
            "client.py", scope=scope, facts=facts, groups=groups, defaults=defaults
        )

    def _endpoint(self, operation: ir.Operation, definitions: ir.Definitions) -> str:
        used = ir.references(s.type for s in endpoints.slots(operation, definitions))
        names = {operation.name, *(definitions[location].name for location in used)}
        depth = 2 + operation.group.count(".")
        scope = self._scope(definitions, depth, names)
        earlier_style = self._target.earlier_styles.get(operation.key)
        code = endpoints.EndpointCode(operation, scope, earlier_style)

        def shown() -> dict[str, Any]:
            pieces = {
                "operation": code.operation(),
                "decorator": f"@{code.decorator()}",
                "signature": code.signature(),
                "docstring": code.docstring(),
                "body": code.body(),
            }
            return {"operation": public_view(operation), "code": pieces}

        return self._text("endpoint.py", shown, scope=scope, code=code)

    def _models(self, module: ir.ModelModule, definitions: ir.Definitions) -> str:
        unrun = models.constructor_models(module, definitions)
        named = (*module.definitions, *module.imported, *module.deferred, *unrun)
        names = {each.name for each in named}
        scope = self._scope(definitions, 1, names, among="models")
        for model in unrun:
            scope.add_checkers_import(f".{model.module}", model.name)
        code = models.ModelCode(module, scope)
        shown = {"name": module.name, "models": [d.name for d in module.definitions]}
        return self._text(
            "models.py",
            lambda: {"module": shown},
            module=module,
            scope=scope,
            code=code,
        )

    def _dicts(self, module: ir.ModelModule, definitions: ir.Definitions) -> str:
        used = ir.references(slot.type for slot in dicts.slots(module))
        named = [*module.definitions, *module.imported, *module.deferred]
        named += [written(location, definitions) for location in used]
        names = {each.name for each in named}
        scope = self._scope(definitions, 1, names, among="dicts")
        shown = {"name": module.name, "dicts": [d.name for d in module.definitions]}
        return self._text(
            "dicts.py",
            lambda: {"module": shown},
            module=module,
            scope=scope,
            code=dicts.DictCode(module, scope),
            shared=models.ModelCode(module, scope),
        )

    def _index(self) -> str:
        entries = _index_entries(self._api.definitions)
        return self._text("index.py", contents="The API's models", **entries)

    def _dict_index(self) -> str:
        twins = {
            location: replace(model, name=dict_name(model))
            for location, model in self._api.definitions.items()
            if model.has_dict
        }
        contents = "The TypedDicts that requests take in place of models"
        return self._templates.get_template("index.py.jinja").render(
            contents=contents, **_index_entries(twins)
        )


def _whole(path: str, template: str | None, write: Callable[[], str]) -> Part:
    """Return a part that may draw on the whole API, and so is always rendered."""
    return Part(path, template, lambda *_: write())


def _event_slots(events: Sequence[ir.Webhook], _: ir.Definitions) -> list[Slot]:
    return webhooks.slots(events)


def _model_slots(module: ir.ModelModule, definitions: ir.Definitions) -> list[Slot]:
    return [s for model in module.definitions for s in models.slots(model, definitions)]


def _dict_slots(module: ir.ModelModule, _: ir.Definitions) -> list[Slot]:
    return dicts.slots(module)


def _index_entries(definitions: ir.Definitions) -> dict[str, Any]:
    """Return the names of an index by module, and those that stand for another."""
    ordered = sorted(definitions.values(), key=lambda each: each.name)
    by_module: dict[str, list[str]] = {}
    for each in ordered:
        if not each.same_as:
            by_module.setdefault(each.module, []).append(each.name)
    twins = {d.name: written(d.location, definitions) for d in ordered if d.same_as}
    modules = {key: by_module[key] for key in sorted(by_module, key=module_order)}
    return {"modules": modules, "twins": twins}

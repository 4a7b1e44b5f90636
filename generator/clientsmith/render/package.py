"""The files of a generated package."""

from collections.abc import Callable
from dataclasses import replace
from importlib import resources
from importlib.resources.abc import Traversable
from typing import Any

import jinja2

import clientsmith_runtime
from clientsmith import ir
from clientsmith.models.arguments import as_argument
from clientsmith.models.declarations import Declarations
from clientsmith.models.dicts import dict_modules, dict_name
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
from clientsmith.render.policies import client_policy
from clientsmith.render.scope import Scope
from clientsmith.render.target import Target
from clientsmith_runtime import public


def render(api: ir.Api, target: Target) -> dict[str, str]:
    """The text of each file, by its path in the package."""
    return _Renderer(in_markdown(api), target).files()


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


class _Renderer:
    def __init__(self, api: ir.Api, target: Target) -> None:
        self._api, self._target = api, target
        self._declarations = Declarations()
        self._templates = environment(
            jinja2.PackageLoader("clientsmith_templates", ".")
        )
        names = self._templates.list_templates(["jinja"])
        self._overrides = target.templates and Overrides(target.templates, names)
        self._shown = {"package": target.package, "api": public_view(api)}
        self._templates.filters.update(
            statement=python.statement,
            exports=exports,
            reexported="{0} as {0}".format,
            code_span=guide.code_span,
            prose=guide.prose,
        )
        self._templates.globals.update(
            api=api,
            package=target.package,
            python=python,
            guide=guide,
            target=target,
            first_call=first_call,
            reference=reference,
            webhooks=webhooks,
            as_argument=as_argument,
            import_lines=import_lines,
        )

    def files(self) -> dict[str, str]:
        api, definitions = self._api, self._api.definitions
        twin_modules = dict_modules(definitions)
        self._declarations.prepare(
            [
                slot
                for d in definitions.values()
                if not d.same_as
                for slot in models.slots(d, definitions)
            ]
            + [slot for module in twin_modules for slot in dicts.slots(module)]
            + [slot for o in api.operations for slot in endpoints.slots(o, definitions)]
            + webhooks.slots(api)
        )
        files = {
            "__init__.py": self._text("package.py", public=public.__all__),
            "client.py": self._client(),
            "api/__init__.py": '"""One package per group, and one module per endpoint."""\n',
            "models/__init__.py": self._index(),
            "README.md": self._text("README.md"),
            "testing.py": self._text("testing.py"),
            "webhooks.py": self._webhooks(),
            "examples.json": examples_text(api),
            "py.typed": "",
        }
        for group in api.groups:
            files[f"{group.folder}/__init__.py"] = self._group(group)
            for operation in group.operations:
                files[f"{group.folder}/{operation.name}.py"] = self._endpoint(operation)
            if group.operations:
                files[reference.page(group.name)] = self._reference(group)
        if webhooks.kept(api):
            files[webhooks.PAGE] = self._text("webhooks.md")
        for module in lay_out(definitions):
            files[f"models/{module.name}.py"] = self._models(module)
        if api.edition.typed_dicts:
            files["dicts/__init__.py"] = self._dict_index()
        for module in twin_modules:
            files[f"dicts/{module.name}.py"] = self._dicts(module)
        if shared := self._target.runtime:
            for name in "__init__", "testing", "webhooks":
                origin = f"{shared}.{name}".removesuffix(".__init__")
                files[f"_runtime/{name}.py"] = self._text("runtime.py", module=origin)
        else:
            files |= runtime_files(prefix="_runtime/")
        return files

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

    def _group(self, group: ir.Group) -> str:
        return self._text(
            "group.py",
            lambda: {"group": public_view(group)},
            group=group,
            subgroups=self._groups_in(group.name),
            imported=sorted((each.name for each in group.operations), key=module_order),
        )

    def _reference(self, group: ir.Group) -> str:
        return self._text(
            "reference.md", lambda: {"group": public_view(group)}, group=group
        )

    def _webhooks(self) -> str:
        scope = Scope(self._api, self._declarations, 0)
        code = webhooks.WebhookCode(scope, self._declarations)
        return self._text("webhooks.py", scope=scope, code=code)

    def _groups_in(self, parent: str) -> list[ir.Group]:
        found = (group for group in self._api.groups if group.parent == parent)
        return sorted(found, key=lambda group: module_order(group.name))

    def _client(self) -> str:
        api = self._api
        scope = Scope(api, self._declarations, 0)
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
        return self._text(
            "client.py", scope=scope, facts=facts, groups=groups, defaults=defaults
        )

    def _endpoint(self, operation: ir.Operation) -> str:
        definitions = self._api.definitions
        used = ir.references(s.type for s in endpoints.slots(operation, definitions))
        names = {operation.name, *(definitions[location].name for location in used)}
        depth = 2 + operation.group.count(".")
        scope = Scope(self._api, self._declarations, depth, names)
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

    def _models(self, module: ir.ModelModule) -> str:
        unrun = models.constructor_models(module, self._api.definitions)
        named = (*module.definitions, *module.imported, *module.deferred, *unrun)
        names = {each.name for each in named}
        scope = Scope(self._api, self._declarations, 1, names, among="models")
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

    def _dicts(self, module: ir.ModelModule) -> str:
        definitions = self._api.definitions
        used = ir.references(slot.type for slot in dicts.slots(module))
        named = [*module.definitions, *module.imported, *module.deferred]
        named += [written(location, definitions) for location in used]
        names = {each.name for each in named}
        scope = Scope(self._api, self._declarations, 1, names, among="dicts")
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

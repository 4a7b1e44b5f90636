"""The files that build a client as a wheel."""

import json
from collections.abc import Mapping
from importlib import metadata

import clientsmith_runtime
from clientsmith import ir
from clientsmith.diagnostics import InputError
from clientsmith.distribution import Distribution
from clientsmith.job import PROJECT_RUNTIME
from clientsmith.render import guide
from clientsmith.render.target import Target

_Tables = Mapping[str, Mapping[str, object]]

_EXTRAS = {
    "aws": "botocore>=1.34",
    "http2": "h2>=4",
    "jwt": "PyJWT[crypto]>=2.8",
    "pkcs12": "cryptography>=42",
    "socks": "socksio>=1",
    "tracing": "opentelemetry-api>=1.27",
    "webhooks": "standardwebhooks>=1",
}
# Any other file in a client's folder, such as a token file, must not reach an index.
_PUBLISHED = [
    *("*.py", "*.pyi", "py.typed", "/README.md", "/docs/*.md"),
    *("/clientsmith.json", "/examples.json"),
]
# The dot keeps type checkers, and programs that import every module, away from it.
_HOOK_FILE = ".hatch_build.py"
_HOOK = f'''\
"""Gives a built distribution its own copy of the runtime that the project shares."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RuntimeHook(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":
            return
        root = Path(self.root)
        # A source archive already has the copy in its place.
        is_archive = (root / "PKG-INFO").exists()
        shared = root.parent / "{PROJECT_RUNTIME}"
        source = root / "_runtime" if is_archive else shared
        build_data["force_include"][str(source)] = "_runtime"
'''


def pyproject_text(api: ir.Api, target: Target) -> str:
    """Return the text of the pyproject.toml for the folder above a client."""
    folders = [target.package]
    if target.runtime and target.runtime.startswith("."):
        raise InputError(
            f"{target.package} imports its runtime as {target.runtime}, so it works only"
            " inside the package around it and cannot be a wheel of its own"
        )
    if target.runtime and target.runtime != clientsmith_runtime.__name__:
        folders.append(target.runtime.partition(".")[0])
    # A line such as "*.json" in a .gitignore must not thin out the wheel.
    build = {"tool.hatch.build": {"only-include": folders, "ignore-vcs": True}}
    return _toml({**_project(api, target, f"{target.package}/README.md"), **build})


def build_files(api: ir.Api, target: Target) -> dict[str, str]:
    """Return the files, by path, that make a client's own folder build as a wheel.

    The clients of a project lie side by side, so the folder above can serve only one.
    """
    package, is_shared = target.package, target.runtime == PROJECT_RUNTIME
    unwanted = ["/dist", ".*", *(["/_runtime"] if is_shared else [])]
    tables: dict[str, Mapping[str, object]] = {
        **_project(api, target, "README.md"),
        "tool.hatch.build": {"ignore-vcs": True, "dev-mode-dirs": [".."]},
        "tool.hatch.build.targets.sdist": {
            "include": _PUBLISHED,
            "exclude": [*unwanted, f"!/{_HOOK_FILE}"],
        },
        "tool.hatch.build.targets.wheel": {
            "include": _PUBLISHED,
            "exclude": unwanted,
        },
        "tool.hatch.build.targets.wheel.sources": {'""': package},
    }
    files = {}
    if is_shared:
        tables["tool.hatch.build.hooks.custom"] = {"path": _HOOK_FILE}
        files[_HOOK_FILE] = _HOOK
    return files | {"pyproject.toml": _toml(tables)}


def _project(api: ir.Api, target: Target, readme: str) -> _Tables:
    """Return the tables that do not depend on where the file lies."""
    given = target.distribution or Distribution()
    requirements = list(guide.REQUIREMENTS)
    if target.runtime == clientsmith_runtime.__name__:
        requirements.insert(0, f"clientsmith>={metadata.version('clientsmith')}")
    return {
        "build-system": {
            "requires": ["hatchling>=1.27"],
            "build-backend": "hatchling.build",
        },
        "project": {
            "name": given.name_for(target.package),
            "version": given.version_for(api.version),
            "description": given.description
            or f"A client for {guide.one_line(api.title)}",
            **({"license": given.license} if given.license else {}),
            "readme": readme,
            "requires-python": ">=3.11",
            "dependencies": requirements,
        },
        "project.urls": {_value(label): url for label, url in given.urls.items()},
        "project.optional-dependencies": {k: [v] for k, v in _EXTRAS.items()},
    }


def _toml(tables: _Tables) -> str:
    return "\n".join(
        f"[{name}]\n" + "".join(f"{k} = {_value(v)}\n" for k, v in table.items())
        for name, table in tables.items()
        if table
    )


def _value(value: object) -> str:
    # JSON's strings, lists and booleans are TOML's too.
    return json.dumps(value, ensure_ascii=False)

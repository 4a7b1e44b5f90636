"""From a small spec to an imported client."""

import importlib
import itertools
import json
import sys
import textwrap

from click.testing import CliRunner

from clientsmith.cli import main

_serial = itertools.count()


def cli(*arguments):
    """Run the command line in this process. A traceback fails the test."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def write_spec(folder, spec):
    """`spec` is YAML or a dict; `openapi` and `info` may be left out."""
    head = {"openapi": "3.1.0", "info": {"title": "Test", "version": "1"}}
    if isinstance(spec, dict):
        text = json.dumps(spec if "swagger" in spec else head | spec)
    else:
        text = textwrap.dedent(spec)
        for key, value in head.items():
            if f"\n{key}:" not in f"\n{text}" and "swagger:" not in text:
                text = f"{key}: {json.dumps(value)}\n{text}"
    path = folder / "spec.yaml"
    path.write_text(text, encoding="utf-8")
    return path


def import_from(folder, name):
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        return importlib.import_module(name)
    finally:
        sys.path.remove(str(folder))


def generate(folder, spec, *flags):
    """The imported package, on the installed runtime, with its warnings as `stderr`."""
    out = folder / f"client_{next(_serial)}"
    shared = ["--runtime", "clientsmith_runtime"]
    result = cli("generate", write_spec(folder, spec), "--out", out, *shared, *flags)
    assert result.exit_code == 0, result.output
    package = import_from(folder, out.name)
    package.stderr = result.stderr
    return package


def generate_with(folder, spec, **settings):
    """The imported package of a project file's one API, which has these settings."""
    name = f"client_{next(_serial)}"
    result = cli("generate", "--project", write_project(folder, spec, name, settings))
    assert result.exit_code == 0, result.output
    return import_from(folder, name)


def write_project(folder, spec, name, settings):
    """Write a project file, in which the first of `settings` is on line 7."""
    write_spec(folder, spec)
    lines = ["format: 1", "out: .", "runtime: clientsmith_runtime", "apis:"]
    lines += [f"  {name}:", "    spec: spec.yaml"]
    lines += [f"    {key}: {json.dumps(value)}" for key, value in settings.items()]
    path = folder / "clientsmith.yaml"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path

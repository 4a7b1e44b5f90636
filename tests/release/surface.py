"""Prints the public names of the Clientsmith that Python imports, one on each line.

After a deliberate addition, `make snapshot` writes them to public_names.txt.
"""

import dataclasses
import importlib.util
import inspect

import click

import clientsmith.extract
import clientsmith_runtime as runtime
import clientsmith_runtime.testing
from clientsmith.cli import main

MODULES = {
    "": [runtime.public, runtime.blocks],
    "auth.": [runtime.auth],
    "paging.": [runtime.paging],
    "testing.": [runtime.testing],
    "extract.": [clientsmith.extract],
}
# The earlier releases have none of these.
if hasattr(clientsmith, "sync"):
    MODULES |= {"clientsmith.": [clientsmith], "clientsmith.dlt.": [clientsmith.dlt]}
for name in ("polling", "webhooks"):
    if importlib.util.find_spec(f"clientsmith_runtime.{name}"):
        MODULES[f"{name}."] = [importlib.import_module(f"clientsmith_runtime.{name}")]
# Generated code uses these only as type arguments.
MARKER_CLASSES = {"Async", "Sync"}


def is_ours(kind):
    return kind.__module__.startswith("clientsmith")


def public_objects():
    """Each exported name with its value, and each public member of an exported class."""
    for prefix, modules in MODULES.items():
        for module in modules:
            for name in module.__all__:
                value = getattr(module, name)
                yield prefix + name, value
                if inspect.isclass(value) and name not in MARKER_CLASSES:
                    for member, found in members(value).items():
                        yield f"{prefix}{name}.{member}", found


def members(kind):
    found = {}
    for base in filter(is_ours, reversed(kind.__mro__)):
        found |= dict.fromkeys(inspect.get_annotations(base)) | dict(vars(base))
    return {name: value for name, value in found.items() if not name.startswith("_")}


def parameters(value):
    """Such as "(url, *, method)". It is empty for what programs do not call."""
    if inspect.isclass(value):
        is_ours_to_build = dataclasses.is_dataclass(value) or any(
            "__init__" in vars(base) for base in filter(is_ours, value.__mro__)
        )
        value = value.__init__ if is_ours_to_build else None
    value = getattr(value, "__func__", value)
    if not inspect.isfunction(value):
        return ""
    kept = [
        each.replace(
            annotation=each.empty,
            default=each.empty if each.default is each.empty else ...,
        )
        for each in inspect.signature(value).parameters.values()
        if each.name not in ("self", "cls")
    ]
    # Only the runtime can supply a private argument, or a session.
    if any(each.name == "session" for each in kept):
        return ""
    if any(each.name[0] == "_" and each.default is each.empty for each in kept):
        return ""
    public = [each for each in kept if not each.name.startswith("_")]
    return str(inspect.Signature(public)).replace("Ellipsis", "...")


def flags():
    context = click.Context(main)
    for command in main.list_commands(context):
        for parameter in main.get_command(context, command).params:
            if isinstance(parameter, click.Option):
                yield from (f"clientsmith {command} {flag}" for flag in parameter.opts)


if __name__ == "__main__":
    names = [name + parameters(value) for name, value in public_objects()]
    print("\n".join(sorted([*names, *flags()])))

"""The places in a request that take a parent's value, a bound or a cursor."""

from dataclasses import replace
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract.operations import Operation
from clientsmith.extract.parameters import Parameter
from clientsmith.extract.shapes import Shape
from clientsmith.extract.tasks import Task
from clientsmith_runtime.schema.json_data import with_value

_UNDECLARED = "undeclared"
# The client's option that takes a value, if the spec has no parameter for it.
_OPTIONS = {"query": "query", "header": "headers"}


def find_slot(runtime: Any, operation: Operation, name: str) -> Parameter:
    """Return the place for a parameter's name, "query:NAME", "header:NAME" or "body:PATH"."""
    location, _, rest = name.partition(":")
    if location == "body" and rest:
        if not operation.media_types:
            raise InputError(f"{operation.identity} takes no body")
        return Parameter(name, rest, "body", False, operation.body.at(rest))
    declared = [(p.location, p.wire_name) for p in operation.parameters.values()]
    if location in _OPTIONS and rest and (location, rest) not in declared:
        return Parameter(name, rest, _UNDECLARED, False, Shape(runtime, [Any]))
    return operation.parameter(name)


def fill_slot(task: Task, slot: Parameter, value: Any) -> Task:
    """Return a task that sends `value`, as the type that its place takes."""
    if slot.location == _UNDECLARED:
        option = _OPTIONS[slot.name.partition(":")[0]]
        value = value if option == "query" else str(value)
        added = task.options.get(option, {}) | {slot.wire_name: value}
        return replace(task, options=task.options | {option: added})
    name, value = slot.name, slot.read(value)
    if slot.location == "body":
        body = task.arguments.get("body")
        try:
            name, value = "body", with_value(body, slot.wire_name, value)
        except (AttributeError, TypeError):
            raise InputError(f"the body has no object around {slot.name}") from None
    return replace(task, arguments=task.arguments | {name: value})

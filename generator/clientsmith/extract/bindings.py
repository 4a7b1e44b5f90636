"""Which field of a record fills which parameter."""

import shlex
import warnings
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from clientsmith.diagnostics import InputError, counted
from clientsmith.extract.job import Each
from clientsmith.extract.operations import Operation
from clientsmith.extract.parameters import Parameter
from clientsmith.extract.record_files import Record
from clientsmith.extract.records import hint_at_fields, value_at
from clientsmith.extract.reporting import log
from clientsmith_runtime.schema.json_data import MISSING, find


class Binding(NamedTuple):
    """A parameter, and the field of a record that fills it."""

    parameter: Parameter
    field: str

    @property
    def pair(self) -> str:
        """The binding as `--field` takes it."""
        return f"{self.parameter.name.removeprefix('query:')}={self.field}"


class Bindings:
    """The parameters that records fill: those that the user named, and those alike."""

    def __init__(
        self, operation: Operation, each: Each, fixed: Collection[str]
    ) -> None:
        """`fixed` has the parameters whose values are the same for all records."""
        self._each = each
        self._named = []
        for name, field in each.fields.items():
            parameter = operation.parameter(name)
            if parameter.name in fixed:
                raise InputError(f"{name} is given by both --param and --field.")
            self._named.append(Binding(parameter, field))
        taken = {*fixed, *(binding.parameter.name for binding in self._named)}
        # With --field, or with bodies from the records, a record has fields that are not
        # arguments. One that is named like an optional parameter must not become a filter.
        takes_optional = not each.fields and not each.makes_bodies
        self._by_name = [
            parameter
            for parameter in operation.parameters.values()
            if parameter.name not in taken and (parameter.is_needed or takes_optional)
        ]

    def arguments_from(self, record: Record) -> dict[str, Any]:
        """Return the arguments that a record gives, or raise InputError."""
        pairs = [(p, value_at(record, field)) for p, field in self._named]
        for parameter in self._by_name:
            if field := _field_for(parameter, record):
                pairs.append((parameter, value_at(record, field)))
            elif parameter.is_required:
                others = [
                    f for f in record if f not in (parameter.name, parameter.wire_name)
                ]
                raise InputError(
                    f"it has no value for {parameter.name}; name its field with --field"
                    f" {parameter.name}=FIELD{hint_at_fields(parameter.name, others)}"
                )
        if not pairs and not self._each.makes_bodies:
            raise InputError(
                "none of its fields is a parameter; name one with --field"
                " PARAMETER=FIELD, or send it with --as-body"
            )
        return {parameter.name: parameter.read(value) for parameter, value in pairs}

    def renamed(
        self, records: Iterable[Record], earlier: Iterable[Mapping[str, str]]
    ) -> list[str]:
        """Return the parameters that records fill, or did, under more than one name."""
        pairs = {pair for names in earlier for pair in names.items()}
        found = {b.parameter.name for b in self._named} & {new for new, _ in pairs}
        watched = [
            (p, old) for p in self._by_name for new, old in pairs if new == p.name
        ]
        for record in records if watched else ():
            found |= {
                p.name for p, old in watched if old in record or _field_for(p, record)
            }
        return sorted(found)

    def report(self, records: Iterable[Record]) -> None:
        """Note the bindings in use, and warn of each optional one that nobody named."""
        found: dict[str, Binding] = {}
        count = 0
        for record in records:
            count += 1
            for parameter in self._by_name:
                if field := _field_for(parameter, record):
                    binding = Binding(parameter, field)
                    found[binding.pair] = binding
        used = [*self._named, *found.values()]
        shown = ", ".join(
            f"{b.parameter.wire_name} ({b.parameter.location}) from {b.field}"
            for b in used
        )
        source = f"{counted(count, 'record')} of {self._each.path}"
        log.info("%s", f"{source}: {shown}" if shown else source)
        required = [b for b in found.values() if b.parameter.is_needed]
        for binding in found.values():
            if not binding.parameter.is_needed:
                warnings.warn(_warning(binding, required), stacklevel=2)


def _field_for(parameter: Parameter, record: Record) -> str | None:
    """Return the record's field that has a parameter's name, unless it is null."""
    name = parameter.name if parameter.name in record else parameter.wire_name
    # A placeholder such as {owner.login} says itself where its value is.
    value = find(record, name) if parameter.location == "path" else record.get(name)
    return None if value is None or value is MISSING else name


def _warning(binding: Binding, required: list[Binding]) -> str:
    others = shlex.quote(required[0].pair) if required else "PARAMETER=FIELD"
    return (
        f"the records' field {binding.field} fills the optional parameter"
        f" {binding.parameter.wire_name}, which may filter the rows. If that is meant,"
        f" pass --field {shlex.quote(binding.pair)}; if not, --field {others} leaves out"
        " the optional ones that it does not name"
    )

"""Which operations start long jobs, how to follow them, and the types of their results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from clientsmith import ir
from clientsmith.analyze.naming import spelled
from clientsmith.diagnostics import Diagnostics, Flaw
from clientsmith.ir import Scalar
from clientsmith.job import Override
from clientsmith.policies import blamed_on
from clientsmith.spec import Document, child
from clientsmith.spec.entries import Entry, EntryError
from clientsmith_runtime.base.checks import did_you_mean
from clientsmith_runtime.polling.rules import FINAL_STATES, Fetch, Polling
from clientsmith_runtime.schema.json_data import split_path

EXTENSION = "x-clientsmith-polling"
UNUSABLE = Flaw(
    "polling-invalid",
    "Correct the extension, or replace it under `operations` in clientsmith.yaml.",
)
_FETCH_KEYS = ("operation", "arguments", "url")
_STATUS_LISTS = ("done", "failed", "running")
_KEYS = (*_FETCH_KEYS, "status", *_STATUS_LISTS, "error", "result", "interval")


def add_polling(
    operations: Sequence[ir.Operation],
    pointers: Sequence[str],
    document: Document,
    definitions: ir.Definitions,
    overrides: Mapping[str, Override],
    diagnostics: Diagnostics,
) -> list[ir.Operation]:
    """Return the operations, each with its rules for polling and its job's result."""
    specs = [document.at(pointer) for pointer in pointers]
    by_label: dict[str, ir.Operation] = {}
    for operation, spec in zip(operations, specs, strict=True):
        labels = operation.key, operation.full_name, spec.get("operationId")
        by_label |= dict.fromkeys(filter(None, labels), operation)
    finished = []
    for operation, spec, pointer in zip(operations, specs, pointers, strict=True):
        reader = _Reader(operation, by_label, definitions)
        found = reader.by_convention(spec)
        if (override := overrides.get(operation.key)) and override.polling:
            found = reader.read(override.polling, found)
        elif spec.get(EXTENSION) is not None:
            entry = Entry(spec[EXTENSION], EXTENSION, child(pointer, EXTENSION))
            try:
                found = reader.read(entry, found)
            except EntryError as error:
                message = f"{operation.key} has no polling of its own: {error.problem}"
                diagnostics.warn(UNUSABLE, entry.file, message)
        finished.append(found)
    return finished


@dataclass
class _Reader:
    start: ir.Operation
    by_label: Mapping[str, ir.Operation]
    definitions: ir.Definitions

    def by_convention(self, spec: Mapping[str, Any]) -> ir.Operation:
        """Return the operation with what the spec's own signs say of its job."""
        start = self.start
        fields = self._fields_of(start.result)
        if {"name", "done", "response"} <= fields.keys():
            return _with_job(start, None, fields["response"])
        statuses = {reply.status for reply in start.replies}
        if (
            "202" not in statuses
            and spec.get("x-ms-long-running-operation") is not True
        ):
            return start
        options = spec.get("x-ms-long-running-operation-options")
        via = options.get("final-state-via") if isinstance(options, dict) else None
        rules = Polling(final_state_via=via) if via in FINAL_STATES else None
        results = [r.type for r in start.replies if r.is_success and r.status != "202"]
        if results and start.method == "DELETE":
            results.append(Scalar.NULL)
        return _with_job(start, rules, ir.union(results or [Scalar.ANY]))

    def read(self, entry: Entry, usual: ir.Operation) -> ir.Operation:
        """Return `usual` with the rules that an entry gives, or raise at their line."""
        given = entry.settings(_KEYS)
        settings, asked = self._read_fetch(given, self.start, ())
        settings |= {k: given[k].text() for k in ("status", "error") if k in given}
        for key in _STATUS_LISTS:
            settings[key] = tuple(
                map(_read_status, given[key].items() if key in given else ())
            )
        body = asked.result if asked else Scalar.ANY
        kind: ir.Type = body
        if (result := given.get("result")) and isinstance(result.value, dict):
            known = settings.get("arguments", ())
            fetch, fetched = self._read_fetch(
                result.settings(_FETCH_KEYS), asked, known
            )
            if fetched and fetched.pagination:
                raise result.error(
                    f"{fetched.full_name} has pages, of which this would give only the"
                    " first. Leave `result` out, and paginate it once the job is done"
                )
            with blamed_on(result):
                settings["result"] = Fetch(**fetch)
            kind = fetched.result if fetched else Scalar.ANY
        elif result:
            settings["result"] = result.text()
            kind = self._type_at(body, result)
        if "interval" in given:
            settings["interval"] = given["interval"].value
        with blamed_on(entry):
            rules = Polling(**settings)
        if not rules.done:
            via = usual.polling.final_state_via if usual.polling else None
            return replace(usual, polling=replace(rules, final_state_via=via))
        self._check_statuses(given, body, entry)
        return _with_job(self.start, rules, kind)

    def _read_fetch(
        self,
        given: Mapping[str, Entry],
        before: ir.Operation | None,
        known: Sequence[str],
    ) -> tuple[dict[str, Any], ir.Operation | None]:
        """Return a request's settings and its operation. `before` gives their values."""
        body = before.result if before else Scalar.ANY
        settings: dict[str, Any] = {}
        if "url" in given:
            settings["url"] = self._read_source(given["url"], body)
        sources = given["arguments"].mapping() if "arguments" in given else {}
        if "operation" not in given:
            return settings | {"arguments": dict.fromkeys(sources, "")}, None
        label = spelled(given["operation"].text())
        if not (operation := self.by_label.get(label)):
            hint = did_you_mean(label, self.by_label, cutoff=0.5)
            raise given["operation"].error(
                f"the client has no operation {label!r}{hint}"
            )
        if operation.method not in ("GET", "POST", "QUERY"):
            raise given["operation"].error(f"{operation.key} is not a read")
        arguments = {
            _argument_name(operation, name, entry): self._read_source(entry, body)
            for name, entry in sources.items()
        }
        has = {*arguments, *known, *(each.name for each in self.start.parameters)}
        for each in operation.parameters:
            if each.required and each.name not in has:
                raise given["operation"].error(
                    f"{label} needs {each.wire_name}; give its source under `arguments`,"
                    f" as in {{{each.wire_name}: id}}"
                )
        settings |= {"operation": operation.full_name, "arguments": arguments}
        return settings, operation

    def _read_source(self, entry: Entry, body: ir.Type) -> str:
        place, _, name = entry.text().partition(":")
        if place == "argument":
            return f"argument:{_argument_name(self.start, name, entry)}"
        if place != "header":
            self._type_at(body, entry)
        return entry.text()

    def _check_statuses(
        self, given: Mapping[str, Entry], body: ir.Type, entry: Entry
    ) -> None:
        """Refuse a status that is like a declared one but is not it, as it would never come."""
        kind = self._type_at(
            body, given.get("status") or replace(entry, value="status")
        )
        declared = [
            str(value).lower()
            for option in ir.options(kind, self.definitions)
            if isinstance(option, ir.Constants)
            for value in option.values
        ]
        for each in (
            e for key in _STATUS_LISTS if key in given for e in given[key].items()
        ):
            text = each.text().lower()
            if text not in declared and (hint := did_you_mean(text, declared, 0.75)):
                raise each.error(f"the spec has no status {each.text()!r}{hint}")

    def _type_at(self, kind: ir.Type, path: Entry) -> ir.Type:
        """Return the type at a path. A field that seems mistyped is an error."""
        for key in map(str, split_path(path.text())):
            fields = self._fields_of(kind)
            if key not in fields and (hint := did_you_mean(key, fields, 0.8)):
                raise path.error(f"the response has no field {key!r}{hint}")
            kind = fields.get(key, Scalar.ANY)
        return kind

    def _fields_of(self, kind: ir.Type) -> dict[str, ir.Type]:
        found: dict[str, list[ir.Type]] = {}
        for option in ir.options(kind, self.definitions):
            if isinstance(option, ir.Ref):
                for field in self.definitions[option.location].fields:
                    found.setdefault(field.wire_name, []).append(field.type)
        return {name: ir.union(kinds) for name, kinds in found.items()}


def _with_job(
    operation: ir.Operation, rules: Polling | None, result: ir.Type
) -> ir.Operation:
    # A pager's call has no place for the type, and Any goes without saying.
    is_typed = result is not Scalar.ANY and not operation.pagination
    return replace(operation, polling=rules, job_result=result if is_typed else None)


def _read_status(entry: Entry) -> str | int | bool:
    return entry.value if isinstance(entry.value, int) else entry.text()


def _argument_name(operation: ir.Operation, name: str, entry: Entry) -> str:
    """Return the Python name of an argument that is given by either of its names."""
    names = {
        n: each.name
        for each in operation.parameters
        for n in (each.wire_name, each.name)
    }
    if operation.body and name.partition(":")[0] == "body":
        return name
    if name not in names:
        hint = did_you_mean(name, names)
        raise entry.error(f"{operation.key} has no parameter {name!r}{hint}")
    return names[name]

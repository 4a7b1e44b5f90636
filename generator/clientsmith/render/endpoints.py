"""The statements of an endpoint's module."""

from collections.abc import Mapping
from typing import Any

from clientsmith import ir
from clientsmith.ir import Scalar
from clientsmith.models.arguments import as_argument
from clientsmith.models.declarations import Slot
from clientsmith.render import python
from clientsmith.render.policies import endpoint_policy
from clientsmith.render.python import Code, call, literal, mapping, statement
from clientsmith.render.scope import Scope
from clientsmith.render.styles import earlier_style_code, style_code
from clientsmith_runtime.operations import JSON
from clientsmith_runtime.wire.media import family

_LOCATIONS = {"querystring": "QueryString"}
_WHY_EARLIER = "# Checkpoints from an older Clientsmith resume in this style."


def arguments(
    operation: ir.Operation, definitions: ir.Definitions
) -> list[tuple[str, ir.Type, bool]]:
    """The name and type of each argument, and whether it must have a value."""
    found = [
        (p.name, as_argument(p.type, definitions), p.required or p.constant is not None)
        for p in operation.parameters
    ]
    if body := operation.body:
        kind = as_argument(body.type, definitions)
        raw = [] if Scalar.UPLOAD in ir.members(kind) else [Scalar.RAW_BODY]
        in_path = sum(p.is_positional for p in operation.parameters)
        found.insert(in_path, ("body", ir.union([kind, *raw]), body.required))
    return [
        (name, kind if required else ir.union([kind, Scalar.NULL]), required)
        for name, kind, required in found
    ]


def defaults(operation: ir.Operation) -> dict[str, Any]:
    """Return the default of each argument that a call may omit."""
    found = {p.name: p.constant for p in operation.parameters if not p.required}
    is_optional = operation.body and not operation.body.required
    return found | ({"body": None} if is_optional else {})


def in_signature(operation: ir.Operation, declared: Mapping[str, str]) -> list[str]:
    """Return the arguments' declarations with their defaults, and the `*` among them."""
    given = defaults(operation)
    items = []
    for name, text in declared.items():
        equals = "=" if text == name else " = "
        items.append(f"{text}{equals}{literal(given[name])}" if name in given else text)
    in_path = sum(p.is_positional for p in operation.parameters)
    if len(items) > in_path:
        items.insert(in_path, "*")
    return items


def _distinct_types(body: ir.Body) -> dict[str, ir.Type]:
    """Return the type for each media type that holds data, unless all are the same."""
    first, *others = body.contents
    typed = [first, *(each for each in others if each.type is not Scalar.ANY)]
    kinds: dict[str, ir.Type] = {
        content.media_type: content.whole
        for content in typed
        if content.whole not in (Scalar.STRING, Scalar.UPLOAD)
        or family(content.media_type) == "json"
    }
    return kinds if len(set(kinds.values())) > 1 else {}


def slots(operation: ir.Operation, definitions: ir.Definitions) -> list[Slot]:
    """Return every type that an endpoint's module annotates."""
    kinds = [kind for _, kind, _ in arguments(operation, definitions)]
    kinds += _distinct_types(operation.body).values() if operation.body else []
    kinds += [operation.pagination.item] if operation.pagination else []
    kinds += filter(None, [operation.job_result])
    return [
        Slot(k) for k in (*kinds, *operation.types(), operation.result, operation.error)
    ]


class EndpointCode:
    """Writes the parts of one endpoint's module."""

    def __init__(
        self,
        operation: ir.Operation,
        scope: Scope,
        earlier_style: Mapping[str, Any] | None = None,
    ) -> None:
        self._operation, self._scope = operation, scope
        self._earlier_style = earlier_style
        self._arguments = arguments(operation, scope.definitions)

    def operation(self) -> str:
        """Return the statement that assigns `OPERATION`."""
        operation, scope, rules = self._operation, self._scope, self._operation.polling
        parameters = [
            (each.name, self._parameter(each)) for each in operation.parameters
        ]
        replies = [
            (
                int(reply.status) if reply.status.isdigit() else reply.status,
                self._reply(reply),
            )
            for reply in operation.replies
            if reply.contents or reply.is_success
        ]
        code = call(
            f"OPERATION = {scope.name('Operation')}",
            literal(operation.method),
            literal(operation.path),
            parameters=mapping(parameters) if parameters else None,
            body=self._body(operation.body) if operation.body else None,
            responses=mapping(replies) if replies else None,
            reply_headers=(
                scope.annotation(operation.reply_headers)
                if operation.reply_headers
                else None
            ),
            security=(
                None if operation.security is None else literal(operation.security)
            ),
            servers=scope.literal(operation.servers) if operation.servers else None,
            idempotency_header=_given(operation.idempotency_header),
            deprecated=_given(operation.deprecated or None),
            **self._styles(),
            polling=literal(rules, self._in_polling) if rules else None,
            **{
                key: endpoint_policy(policy, scope)
                for key, policy in operation.policies.items()
            },
        )
        # A call that has both styles never fits on one line.
        keyword = "\n    earlier_pagination="
        return statement(code).replace(keyword, f"\n    {_WHY_EARLIER}{keyword}")

    def _in_polling(self, name: str) -> str:
        return f"{self._scope.name('polling')}.{name}"

    def _styles(self) -> dict[str, Code | None]:
        if not self._operation.pagination:
            return {}
        style, scope = self._operation.pagination.style, self._scope
        return {
            "pagination": style_code(style, scope),
            "earlier_pagination": earlier_style_code(self._earlier_style, style, scope),
        }

    def _parameter(self, parameter: ir.Parameter) -> Code:
        return call(
            self._scope.name(
                _LOCATIONS.get(parameter.location, parameter.location.title())
            ),
            literal(parameter.wire_name),
            style=_given(parameter.style),
            explode=_given(parameter.explode),
            allow_reserved=_given(parameter.allow_reserved or None),
            media_type=_given(parameter.media_type),
            keeps=_given(parameter.keeps),
            parts=self._scope.literal(parameter.parts) if parameter.parts else None,
            xml=self._scope.literal(parameter.xml) if parameter.xml else None,
            from_client=_given(parameter.from_client),
            required="True" if parameter.from_client and parameter.is_needed else None,
            secret=_given(parameter.is_secret or None),
        )

    def _body(self, body: ir.Body) -> Code:
        types = [
            (name, self._scope.annotation(kind))
            for name, kind in _distinct_types(body).items()
        ]
        return call(
            self._scope.name("Body"),
            *map(
                literal, dict.fromkeys(content.media_type for content in body.contents)
            ),
            required=None if body.required else "False",
            parts=self._scope.literal(body.parts) if body.parts else None,
            xml=self._scope.literal(body.xml) if body.xml else None,
            types=mapping(types) if types else None,
        )

    def _reply(self, reply: ir.Reply) -> Code:
        if not reply.contents:
            return "None"
        first = reply.contents[0]
        kinds = {first.media_type: first.type}
        for other in reply.contents[1:]:
            # The runtime reads the same type from JSON or XML without being told.
            if other.type != first.type or family(other.media_type) not in (
                "json",
                "xml",
            ):
                kinds.setdefault(other.media_type, other.type)
        if list(kinds) == [JSON]:
            return self._scope.annotation(first.type)
        return mapping(
            (name, self._scope.annotation(kind)) for name, kind in kinds.items()
        )

    def decorator(self) -> str:
        """Return the name of the function's decorator."""
        is_paged = self._operation.pagination is not None
        return self._scope.name("paged_endpoint" if is_paged else "endpoint")

    def signature(self) -> str:
        """Return the function's `def`, in which only path arguments are positional."""
        operation, scope = self._operation, self._scope
        typed = {n: f"{n}: {scope.annotation(kind)}" for n, kind, _ in self._arguments}
        items = in_signature(operation, typed)
        kinds = [operation.result, operation.error]
        if operation.pagination:
            kinds += filter(None, [operation.pagination.item, operation.reply_headers])
        elif operation.job_result:
            kinds += [operation.reply_headers or Scalar.NULL]
            kinds += [operation.record or Scalar.ANY, operation.job_result]
        elif operation.record:
            kinds += [operation.reply_headers or Scalar.NULL, operation.record]
        elif operation.reply_headers:
            kinds.append(operation.reply_headers)
        call_class = scope.name("PagedCall" if operation.pagination else "Call")
        texts = list(map(scope.annotation, kinds))
        return python.definition(operation.name, items, call_class, texts)

    def docstring(self) -> str:
        """Return the function's docstring, made from the spec's descriptions."""
        operation = self._operation
        summary, description = operation.summary, operation.description
        if description.startswith(summary.rstrip(".")):
            summary = ""
        paragraphs = [summary, description, "Deprecated." * operation.deprecated]
        text = "\n\n".join(filter(None, paragraphs)) or operation.key
        described = {each.name: each.description for each in operation.parameters}
        described["body"] = operation.body.description if operation.body else ""
        lines = [
            f"    {line}".rstrip()
            for name, _, _ in self._arguments
            if described[name].strip()
            for line in python.wrapped(
                f"{name}: {described[name].strip()}", python.WIDTH - 8, python.INDENT
            )
        ]
        return python.docstring(
            "\n".join([text, "", "Args:", *lines] if lines else [text]), 1
        )

    def body(self) -> str:
        """Return the statement that passes the function's arguments to `OPERATION`."""
        passed = [f"{name}={name}" for name, _, _ in self._arguments]
        method = "paged_call" if self._operation.pagination else "call"
        return statement(python.brackets(f"return OPERATION.{method}(", passed, ")"), 1)


def _given(value: object) -> Code | None:
    return None if value is None else literal(value)

"""Where an API is, and how to log in to it."""

from typing import Any

from clientsmith_runtime import Scheme, Server

_FLOW_URLS = ("authorizationUrl", "deviceAuthorizationUrl", "tokenUrl", "refreshUrl")


def servers(holder: dict[str, Any]) -> tuple[Server, ...]:
    """Return the servers that a document or an operation lists."""
    found = []
    for server in holder.get("servers", ()):
        variables = server.get("variables", {})
        choices = {
            name: [str(value) for value in variable["enum"]]
            for name, variable in variables.items()
            if isinstance(variable.get("enum"), list) and variable["enum"]
        }
        found.append(
            Server(
                server["url"],
                description=str(server.get("name") or server.get("description") or ""),
                variables={name: each["default"] for name, each in variables.items()},
                choices=choices,
            )
        )
    return tuple(found)


def schemes(spec: dict[str, Any]) -> dict[str, Scheme]:
    """Return the spec's security schemes, by name."""
    declared = spec["components"]["securitySchemes"]
    return {name: _scheme(scheme) for name, scheme in declared.items()}


def _scheme(scheme: dict[str, Any]) -> Scheme:
    kind = scheme.get("type")
    if kind == "apiKey":
        return Scheme("apiKey", **{scheme["in"]: scheme["name"]})
    if kind == "http" and scheme["scheme"] in ("basic", "digest", "bearer"):
        return Scheme(scheme["scheme"])
    if kind == "openIdConnect":
        return Scheme(kind, discovery_url=_text(scheme.get("openIdConnectUrl")))
    if kind == "oauth2":
        given = scheme.get("flows")
        flows = {
            name: {key: flow[key] for key in _FLOW_URLS if _text(flow.get(key))}
            for name, flow in (given.items() if isinstance(given, dict) else ())
            if isinstance(flow, dict) and not name.startswith("x-")
        }
        return Scheme(
            kind, flows=flows, discovery_url=_text(scheme.get("oauth2MetadataUrl"))
        )
    return Scheme("other")


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None

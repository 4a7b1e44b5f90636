"""Where an API is, and how to log in to it."""

import re
from dataclasses import replace
from typing import Any

from clientsmith.spec.aws import is_sigv4
from clientsmith_runtime import Scheme, Server
from clientsmith_runtime.auth.aws import region_in

_FLOW_URLS = ("authorizationUrl", "deviceAuthorizationUrl", "tokenUrl", "refreshUrl")
_SERVICE_IN_URL = re.compile(
    r"([a-z][a-z0-9-]*)\.(\{region\}|[a-z-]+-\d+)\.amazonaws\."
)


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
    return {
        name: _signed(_scheme(scheme), spec) if is_sigv4(scheme) else _scheme(scheme)
        for name, scheme in declared.items()
    }


def _signed(scheme: Scheme, spec: dict[str, Any]) -> Scheme:
    """Return a scheme with the service and the region that its signatures name."""
    listed = servers(spec)
    in_urls = (m[1] for each in listed if (m := _SERVICE_IN_URL.search(each.url)))
    service = _text(spec["info"].get("x-aws-signingName")) or next(in_urls, None)
    # A spec that names no service is the export of a gateway, behind any domain.
    service = service or _text(spec["info"].get("x-serviceName")) or "execute-api"
    first = listed[0] if listed else Server("")
    region = region_in(first.url) or _text(first.variables.get("region"))
    if not region and first.url.rstrip("/").endswith(
        (".amazonaws.com", ".aws.amazon.com")
    ):
        region = (
            "us-east-1"  # An endpoint for all regions takes signatures for this one.
        )
    region = None if region and "{" in region else region
    return replace(scheme, aws_service=service, aws_region=region)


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

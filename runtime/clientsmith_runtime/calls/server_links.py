"""Following a URL that a server gives for a call, and storing it without secrets."""

from __future__ import annotations

import re
from urllib.parse import urljoin, urlsplit

from ..base.leaks import without_fields
from ..base.masking import SECRET_NAME
from ..base.urls import (
    field_name,
    field_value,
    origin_of,
    path_of,
    query_fields,
    query_items,
    query_of,
    without_fragment,
    without_query,
)
from ..messages.request import Request
from ..messages.response import AnyResponse
from ..operations import AnyCall, Parameter
from .exchange import Exchange
from .session import Session

# Parameters such as `secret_id` and `credential_type` select rows, and are not secrets.
_FILTER_SUFFIX = re.compile("(id|name|type|kind|status|version|arn)s?$", re.IGNORECASE)


class ServerLinks:
    """The links that lead on from one call. Each `error` names a link as `noun`."""

    def __init__(
        self,
        session: Session,
        call: AnyCall,
        original: Request,
        noun: str,
        error: type[Exception],
    ) -> None:
        self._settings, self._call, self._original = session.settings, call, original
        self._noun, self._error = noun, error
        parts = urlsplit(without_query(original.url))
        self._origin, self.path = f"{parts.scheme}://{parts.netloc}", parts.path or "/"
        self._client_query = {*session.settings.query} | {
            each.name
            for each in call.operation.parameters.values()
            if each.location == "query"
            and each.from_client
            and session.settings.options.get(each.from_client) is not None
        }
        # Logs mask these values for their names, but checkpoints must keep them.
        self._masked_filters = {
            str(call.arguments[name])
            for name, parameter in call.operation.parameters.items()
            if SECRET_NAME.search(parameter.name)
            and _FILTER_SUFFIX.search(parameter.name)
        }

    def is_secret(self, field: str, secrets: set[str]) -> bool:
        """Return whether a query's `name=value` field must stay out of a checkpoint."""
        value = field_value(field)
        return bool(value) and value in secrets and value not in self._masked_filters

    def is_sent_everywhere(self, field: str) -> bool:
        """Return whether a field of the call's query belongs to the client."""
        return field_name(field) in self._client_query or self.is_secret(
            field, self._original.secrets
        )

    def resolve(self, link: str, exchange: Exchange, response: AnyResponse) -> str:
        """Resolve a link against the response that gave it.

        A URL on the caller's origin becomes a path from the root, so that a checkpoint
        works on another host.
        """
        settings, link = self._settings, without_fragment(link)
        base = without_query(settings.base_url_for(self._call.operation)).rstrip("/")
        # The request hook will rewrite the next request's URL too, so undo what it did here.
        before_hook, after_hook = exchange.original.url, exchange.attempted.url
        source = before_hook if response.url == after_hook else response.url
        own_origins = {origin_of(self._origin), *settings.alias_origins}
        is_same_path = path_of(after_hook) == path_of(before_hook)
        if origin_of(before_hook) in own_origins and is_same_path:
            own_origins.add(origin_of(after_hook))
        # Some servers write their paths from the base URL on, and not from the root.
        under_base = f"{base}/{link.lstrip('/')}"
        is_under_base = path_of(under_base) == path_of(source)
        try:
            url = (
                under_base
                if base and is_under_base and not link.startswith("?")
                else urljoin(source, link)
            )
            host = urlsplit(url).netloc
        except ValueError:
            raise self._error(f"{self._noun}'s URL cannot be read") from None
        if origin_of(url) in own_origins:
            url = "/" + url.partition(host)[2].removeprefix("/")
        return url

    def to_send(self, url: str) -> str:
        """Make a resolved link absolute, and refuse it if its origin is not trusted."""
        url = self.path + url if url.startswith("?") else url
        url = self._origin + url if url.startswith("/") else url
        origin = origin_of(url)
        if origin not in (origin_of(self._origin), *self._settings.trusted_origins):
            raise self._error(
                f"{self._noun} is on another origin, {origin or 'not HTTP'}. Without"
                " credentials it could give less data and no error, so list it in"
                " trusted_origins, or in alias_origins if it means the base URL"
            )
        # The server's link may lack the values that the client holds for every query,
        # and a checkpoint lacks the secrets, so both are added again.
        present = set(map(field_name, query_fields(url)))
        missing = [
            field
            for field in query_fields(self._original.url)
            if field_name(field) not in present and self.is_sent_everywhere(field)
        ]
        return (
            url + ("&" if "?" in url else "?") + "&".join(missing) if missing else url
        )

    def without_secrets(self, text: str, secrets: set[str]) -> str:
        """Remove the API keys that a server has echoed. Signing puts them back."""
        return without_fields(text, lambda field: self.is_secret(field, secrets))

    def to_store(self, url: str, secrets: set[str]) -> str:
        """Return a resolved link as a checkpoint may hold it."""
        url = self.without_secrets(url, secrets)
        # The caller's path may hold a key too, and the call supplies it again.
        return f"?{query_of(url)}" if without_query(url) == self.path else url


def secrets_of(exchange: Exchange) -> set[str]:
    """Return the secrets of the request that was sent, with any that a hook added."""
    added = {*query_items(exchange.sent.url)} - {*query_items(exchange.original.url)}
    named = {value for name, value in added if value and SECRET_NAME.search(name)}
    return exchange.sent.secrets | named


def selects_data(parameter: Parameter) -> bool:
    """Return whether a parameter says what is asked for, and not who asks."""
    name = parameter.name
    is_secret = SECRET_NAME.search(name) and not _FILTER_SUFFIX.search(name)
    return parameter.location == "path" or not is_secret

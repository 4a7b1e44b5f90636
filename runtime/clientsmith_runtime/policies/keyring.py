"""Choosing which of the user's credentials a request carries."""

from __future__ import annotations

import uuid
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import httpx

from ..base.checks import did_you_mean
from ..errors import ConfigError
from ..operations import Api, Scheme, Security
from .credentials import Auth

Credential: TypeAlias = Auth | httpx.Auth
Credentials: TypeAlias = Credential | Sequence[Credential] | Mapping[str, Credential]
"""One, several, or several by the names of the spec's schemes."""


_keys_by_id: dict[int, str] = {}


def _key_of(credential: Credential) -> str:
    """Return random text that stands for this object, and no other, in a cache's key."""
    if id(credential) not in _keys_by_id:
        weakref.finalize(credential, _keys_by_id.pop, id(credential), None)
    return _keys_by_id.setdefault(id(credential), uuid.uuid4().hex)


class Selection(NamedTuple):
    """A credential that a request carries, and the scheme that it stands for."""

    auth: Auth
    scheme: Scheme | None
    key: str


class _Entry(NamedTuple):
    auth: Auth
    key: str
    scheme_names: list[str]


class Keyring:
    """The credentials that the user gave, matched with the spec's schemes."""

    has_httpx_auth = False

    def __init__(self, credentials: Credentials | None, api: Api) -> None:
        self._api = api
        named: list[tuple[str | None, object]]
        if isinstance(credentials, Mapping):
            named = list(credentials.items())
        elif isinstance(credentials, list | tuple):
            named = [(None, each) for each in credentials]
        else:
            named = [] if credentials is None else [(None, credentials)]
        self._entries = [self._to_entry(name, each) for name, each in named]
        self._usual = self._select(api.security)

    def _to_entry(self, name: str | None, credential: object) -> _Entry:
        auth: Auth
        if isinstance(credential, httpx.Auth):
            from .httpx_auth import HttpxAuth

            auth, self.has_httpx_auth = HttpxAuth(credential), True
        elif isinstance(credential, Auth):
            auth = credential
        else:
            raise ConfigError(
                "auth takes credentials such as auth.Bearer(token) or"
                " auth.Basic(user, password): one, a list, or a dict by scheme"
            )
        if getattr(auth.sign, "__func__", None) is Auth.sign:
            raise ConfigError(f"auth: {auth!r} has no sign(request, context) method")
        schemes = self._api.schemes
        if name is not None and name not in schemes:
            hint = did_you_mean(name, schemes)
            raise ConfigError(f"auth: the spec has no scheme {name!r}{hint}")
        ranks = {n: auth.rank(s) for n, s in schemes.items() if auth.supports(s)}
        names = [name] if name else sorted(ranks, key=ranks.__getitem__)
        auth.check(schemes[names[0]] if names else None)
        return _Entry(auth, _key_of(credential), names)

    @property
    def credentials(self) -> list[Auth]:
        """All the credentials, with each `httpx.Auth` in its adapter."""
        return [entry.auth for entry in self._entries]

    def keep_only(self, is_wanted: Callable[[Auth], bool]) -> None:
        """Drop the other credentials."""
        self._entries = [entry for entry in self._entries if is_wanted(entry.auth)]
        self._usual = self._select(self._api.security)

    def select(self, security: Security | None) -> list[Selection]:
        """Return the credentials for an operation's `security`, in the order to sign.

        Where two set the same header, the one that the user gave first signs later, and
        so wins.
        """
        return self._usual if security is None else self._select(security)

    def _select(self, security: Security | None) -> list[Selection]:
        chosen = self._choose(security)
        chosen.reverse()
        return sorted(chosen, key=lambda each: each.auth.signs_last)

    def _choose(self, security: Security | None) -> list[Selection]:
        if security is None:
            schemes = self._api.schemes
            return [
                Selection(auth, schemes[names[0]] if names else None, key)
                for auth, key, names in self._entries
            ]
        if not security or not self._entries:
            return []
        matches = [(list(self._match(needs)), len(needs)) for needs in security]
        # An alternative that is met in full wins, and then the one with most credentials.
        best, _ = max(
            matches,
            key=lambda match: (
                0 < len(match[0]) == match[1],
                len(match[0]),
                -sum(auth.rank(scheme) for auth, scheme, _ in match[0] if scheme),
            ),
        )
        # A credential that fits no scheme is sent anyway, since specs leave some out.
        unmatched = [entry for entry in self._entries if not entry.scheme_names]
        return best + [Selection(e.auth, None, e.key) for e in unmatched]

    def _match(self, needs: Mapping[str, Sequence[str]]) -> Iterator[Selection]:
        unused = list(self._entries)
        for name in needs:
            fitting = [entry for entry in unused if name in entry.scheme_names]
            if entry := min(fitting, key=lambda e: len(e.scheme_names), default=None):
                unused.remove(entry)
                yield Selection(entry.auth, self._api.schemes[name], entry.key)

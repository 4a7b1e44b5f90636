"""What every kind of credential shares, and which of them a request carries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..base.checks import did_you_mean
from ..errors import ConfigError
from ..messages.request import Request
from ..operations import Api, Scheme, Security

if TYPE_CHECKING:
    from ..calls.session import Session
    from ..messages.response import Response


@dataclass(frozen=True)
class AuthContext:
    """Where a credential is being used."""

    session: Session
    scheme: Scheme | None
    """The spec's scheme that it stands for, if there is one."""


class Auth:
    """The base of all credentials. No secret shows in a repr."""

    _kinds: tuple[str, ...] = ()
    """The kinds of scheme that this can satisfy."""
    _signs_last = False
    """Its signature covers the URL or the body, which other credentials may change."""

    def _fits(self, scheme: Scheme) -> bool:
        return scheme.kind in self._kinds

    def _rank(self, scheme: Scheme) -> int:
        """Among the schemes that it fits, the lowest is preferred."""
        return bool(scheme.query)  # URLs end up in logs

    def _check(self, scheme: Scheme | None) -> None:
        """Raise ConfigError if something that the spec does not state is missing."""

    async def _prepare(self, context: AuthContext) -> None:
        """Do what is slow, such as a login, before the request waits for its turn."""

    async def _sign(self, request: Request, context: AuthContext) -> None:
        """Add the credential to one attempt, and its secrets to `request.secrets`."""
        raise NotImplementedError

    async def _renew(
        self, request: Request, response: Response[Any, Any, Any], context: AuthContext
    ) -> bool:
        """The server refused `request`. Is a second try worth making?"""
        return False

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


Credentials = Auth | Sequence[Auth] | Mapping[str, Auth]
"""One, several, or several by the names of the spec's schemes."""
Use = tuple[Auth, Scheme | None]


class Keyring:
    """The credentials that the user gave, matched with the spec's schemes."""

    def __init__(self, given: Credentials | None, api: Api) -> None:
        self._api = api
        named: list[tuple[str | None, Any]]
        if isinstance(given, Mapping):
            named = list(given.items())
        elif isinstance(given, list | tuple):
            named = [(None, each) for each in given]
        else:
            named = [] if given is None else [(None, given)]
        self._held: list[tuple[Auth, list[str]]] = []
        for name, credential in named:
            if not isinstance(credential, Auth):
                raise ConfigError(
                    "auth takes credentials such as auth.Bearer(token) or"
                    " auth.Basic(user, password): one, a list, or a dict by scheme"
                )
            if name is not None and name not in api.schemes:
                hint = did_you_mean(name, api.schemes)
                raise ConfigError(f"auth: the spec has no scheme {name!r}{hint}")
            ranks = {
                n: credential._rank(s)
                for n, s in api.schemes.items()
                if credential._fits(s)
            }
            names = [name] if name else sorted(ranks, key=ranks.__getitem__)
            credential._check(api.schemes[names[0]] if names else None)
            self._held.append((credential, names))

    def for_security(self, security: Security | None) -> list[Use]:
        """The credentials to send, for an operation's own requirement."""
        security = self._api.security if security is None else security
        # The call loop signs from the end of the list.
        return sorted(self._chosen(security), key=lambda use: not use[0]._signs_last)

    def _chosen(self, security: Security | None) -> list[Use]:
        if security is None:
            return [(c, self._api.schemes[n[0]] if n else None) for c, n in self._held]
        if not security or not self._held:
            return []
        matches = [(list(self._match(needs)), len(needs)) for needs in security]
        # A whole alternative before part of one, and then the one that sends the most.
        best, _ = max(
            matches,
            key=lambda m: (
                0 < len(m[0]) == m[1],
                len(m[0]),
                -sum(c._rank(scheme) for c, scheme in m[0] if scheme),
            ),
        )
        # Where the spec knows no such credential, the user knows better.
        return best + [(c, None) for c, names in self._held if not names]

    def _match(self, needs: Mapping[str, Sequence[str]]) -> Iterator[Use]:
        unused = list(self._held)
        for name in needs:
            fitting = [held for held in unused if name in held[1]]
            if held := min(fitting, key=lambda held: len(held[1]), default=None):
                unused.remove(held)
                yield held[0], self._api.schemes[name]

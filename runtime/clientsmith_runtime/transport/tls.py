"""The TLS options: whom to trust, and which certificate to show."""

from __future__ import annotations

import os
import ssl
from dataclasses import dataclass, field
from functools import lru_cache

import httpx

from ..errors import ConfigError

FilePath = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Tls:
    """Certificates for a client's `tls` option. Each file is PEM or PKCS#12.

        Client(tls=Tls(trust="company-ca.pem", certificate="me.p12", password=secret))

    The files are read at once, and a fault in one raises ConfigError.
    """

    trust: FilePath | None = None
    """Authorities, or a self-signed certificate, to trust in place of the usual ones."""
    trust_password: str | None = field(default=None, repr=False)
    """The password of `trust`, if that is a PKCS#12 store."""
    certificate: FilePath | None = None
    """The client's certificate, with its key unless `key` names another file."""
    key: FilePath | None = None
    """The key of a PEM certificate, if it is in a file of its own."""
    password: str | None = field(default=None, repr=False)
    """The password of the client's key."""
    verify: bool = True
    """False accepts any server, with a warning."""
    # A renewed certificate under the same name must not get the old one's connections.
    _digest: bytes = field(init=False, repr=False)

    def __post_init__(self) -> None:
        from .tls_files import check_settings, digest_files

        check_settings(vars(self))
        files = {"trust": self.trust, "certificate": self.certificate, "key": self.key}
        object.__setattr__(self, "_digest", digest_files(files))
        ssl_context_for(self, False)


@lru_cache(maxsize=64)
def ssl_context_for(tls: Tls | None, http2: bool) -> ssl.SSLContext:
    """Return a context that clients share, since building one takes 50 ms.

    `http2` is part of the cache's key because httpcore sets its protocols on a context.
    """
    if tls is None:
        return _default_context(verify=True)
    from .tls_files import load_certificate, load_trust

    if tls.trust and tls.verify:
        context = load_trust(tls.trust, tls.trust_password)
    else:
        context = _default_context(tls.verify)
    if tls.certificate:
        load_certificate(context, tls.certificate, tls.key, tls.password)
    return context


def _default_context(verify: bool) -> ssl.SSLContext:
    try:
        return httpx.create_ssl_context(verify=verify)
    except OSError as error:
        problem = f"cannot load the usual authorities; check SSL_CERT_FILE: {error}"
        raise ConfigError(problem) from None

"""Whom to trust, and which certificate to show."""

from __future__ import annotations

import hashlib
import os
import re
import ssl
import tempfile
import warnings
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import httpx

from ..base.lazy import require
from ..errors import ConfigError

FilePath = str | os.PathLike[str]
_NEEDS = {"key": "certificate", "password": "certificate", "trust_password": "trust"}


@dataclass(frozen=True, kw_only=True)
class Tls:
    """Each file is PEM or PKCS#12, and is read at once."""

    trust: FilePath | None = None
    """Authorities, or a self-signed certificate, to trust in place of the usual ones."""
    trust_password: str | None = field(default=None, repr=False)
    certificate: FilePath | None = None
    """The client's certificate, with its key unless `key` names another file."""
    key: FilePath | None = None
    password: str | None = field(default=None, repr=False)
    verify: bool = True
    # A renewed certificate under the same name must not get the old one's connections.
    _digest: bytes = field(init=False, repr=False)

    def __post_init__(self) -> None:
        for name in ("password", "trust_password"):
            if not isinstance(getattr(self, name), str | None):
                raise ConfigError(f"Tls: {name} must be a string")
        for name, needed in _NEEDS.items():
            if getattr(self, name) and getattr(self, needed) is None:
                raise ConfigError(f"Tls: {name} needs a {needed} file to go with it")
        if self.verify is False:
            warnings.warn(
                "Tls(verify=False): anyone on the network path can read and change the"
                " traffic. Prefer Tls(trust=...)",
                stacklevel=3,
            )
        elif self.verify is not True:
            raise ConfigError("Tls: verify is True or False; a file goes in trust")
        files = {"trust": self.trust, "certificate": self.certificate, "key": self.key}
        contents = [_read(n, path) for n, path in files.items() if path is not None]
        object.__setattr__(self, "_digest", hashlib.sha256(b"".join(contents)).digest())
        context_for(self, False)

    def _new_context(self) -> ssl.SSLContext:
        if self.trust and self.verify:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
            self._load_trust(context, self.trust)
        else:
            context = _usual_context(self.verify)
        if self.certificate:
            self._load_certificate(context, self.certificate)
        return context

    def _load_trust(self, context: ssl.SSLContext, path: FilePath) -> None:
        content = _read("trust", path)
        try:
            if _is_pem(content):
                context.load_verify_locations(path)
            else:
                _, certificates = _open_store("trust", content, self.trust_password)
                context.load_verify_locations(cadata=certificates.decode())
        except ssl.SSLError:
            raise ConfigError(f"Tls: trust: {path} holds no certificate") from None

    def _load_certificate(self, context: ssl.SSLContext, path: FilePath) -> None:
        content = _read("certificate", path)
        keys = _read("key", self.key) if self.key else content
        if len(_PEM_KEY.findall(keys)) > 1:  # OpenSSL would take the first
            raise ConfigError(
                f"Tls: {self.key or path} holds several keys. Copy the one to use, and"
                " its certificate, to a file of their own"
            )
        try:
            if _is_pem(content):
                # Without a password of some kind, OpenSSL would prompt for one.
                context.load_cert_chain(path, self.key, self.password or "")
                return
            once = os.urandom(24).hex().encode()
            key, chain = _open_store("certificate", content, self.password, once)
            with tempfile.TemporaryDirectory() as folder:  # ssl reads only files
                Path(folder, "client.pem").write_bytes(key + chain)
                context.load_cert_chain(Path(folder, "client.pem"), password=once)
        except ssl.SSLError:
            raise ConfigError(
                f"Tls: certificate: cannot load {path}: the password is wrong or"
                " missing, or there is no key that matches the certificate"
            ) from None


@lru_cache(maxsize=64)
def context_for(tls: Tls | None, http2: bool) -> ssl.SSLContext:
    """Building one costs 50 ms, so clients share it. httpcore sets its protocols on it."""
    return tls._new_context() if tls else _usual_context(verify=True)


def _usual_context(verify: bool) -> ssl.SSLContext:
    try:
        return httpx.create_ssl_context(verify=verify)
    except OSError as error:
        problem = f"cannot load the usual authorities; check SSL_CERT_FILE: {error}"
        raise ConfigError(problem) from None


def _read(setting: str, path: FilePath) -> bytes:
    problem = " must be a file's path, not its content"
    try:
        return Path(path).read_bytes()
    except OSError as error:
        if not _CONTENT.search(str(path)):  # else the message would show a key
            problem = f": {error.strerror}: {path}"
    except (TypeError, ValueError):
        pass
    raise ConfigError(f"Tls: {setting}{problem}")


def _is_pem(content: bytes) -> bool:
    return b"-----BEGIN " in content


_CONTENT = re.compile(r"-----BEGIN |^[A-Za-z0-9+/=\s]{100,}$")  # PEM, or base64
_PEM_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY")
# The identifiers that mark a private key in a PKCS#12 file, plain and encrypted.
_KEY_BAGS = [bytes.fromhex(f"060b2a864886f70d010c0a010{n}") for n in (1, 2)]


def _open_store(
    setting: str, content: bytes, password: str | None, key_password: bytes = b""
) -> tuple[bytes, bytes]:
    """A PKCS#12 store's key, encrypted with `key_password`, and certificates, as PEM."""
    formats = require("cryptography.hazmat.primitives.serialization", "PKCS#12")
    pkcs12 = require(f"{formats.__name__}.pkcs12", "PKCS#12")
    # The library would take the first key without a word.
    if key_password and sum(map(content.count, _KEY_BAGS)) > 1:
        raise ConfigError(
            f"Tls: {setting}: the store holds several keys. Export the one to use:"
            " keytool -importkeystore -srckeystore STORE -srcalias NAME"
            " -destkeystore client.p12 -deststoretype PKCS12"
        )
    try:
        secret = password.encode() if password else None
        key, own, others = pkcs12.load_key_and_certificates(content, secret)
    except ValueError:
        name = "trust_password" if setting == "trust" else "password"
        raise ConfigError(
            f"Tls: {setting}: the {name} is wrong, or the file is neither PEM nor PKCS#12"
        ) from None
    certificates: list[Any] = [own, *others] if own else others
    chain = b"".join(each.public_bytes(formats.Encoding.PEM) for each in certificates)
    if not chain or (key_password and not key):
        raise ConfigError(f"Tls: {setting}: the store lacks a certificate or its key")
    if not key_password:
        return b"", chain
    encryption = formats.BestAvailableEncryption(key_password)
    pem = key.private_bytes(
        formats.Encoding.PEM, formats.PrivateFormat.PKCS8, encryption
    )
    return pem, chain

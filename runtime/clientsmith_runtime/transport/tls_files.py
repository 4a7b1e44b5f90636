"""Checking the settings of a `Tls`, and loading its PEM and PKCS#12 files."""

from __future__ import annotations

import hashlib
import os
import re
import ssl
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..base.lazy import require
from ..errors import ConfigError

_FilePath = str | os.PathLike[str]
_REQUIRES = {"key": "certificate", "password": "certificate", "trust_password": "trust"}
_PEM_OR_BASE64 = re.compile(r"-----BEGIN |^[A-Za-z0-9+/=\s]{100,}$")
_PEM_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY")
# These identifiers mark a private key in a PKCS#12 file, plain and encrypted.
_KEY_BAGS = [bytes.fromhex(f"060b2a864886f70d010c0a010{n}") for n in (1, 2)]


def check_settings(settings: Mapping[str, Any]) -> None:
    """Refuse settings that cannot work together, and warn if no server is verified."""
    for name in ("password", "trust_password"):
        if not isinstance(settings[name], str | None):
            raise ConfigError(f"Tls: {name} must be a string")
    for name, required in _REQUIRES.items():
        if settings[name] and settings[required] is None:
            raise ConfigError(f"Tls: {name} needs a {required} file to go with it")
    if settings["verify"] is False:
        warnings.warn(
            "Tls(verify=False): anyone on the network path can read and change the"
            " traffic. Prefer Tls(trust=...)",
            stacklevel=4,
        )
    elif settings["verify"] is not True:
        raise ConfigError("Tls: verify is True or False; a file goes in trust")


def digest_files(paths: Mapping[str, _FilePath | None]) -> bytes:
    """Return one hash of the files, whose keys are the settings that name them."""
    contents = [_read(name, path) for name, path in paths.items() if path is not None]
    return hashlib.sha256(b"".join(contents)).digest()


def load_trust(path: _FilePath, password: str | None) -> ssl.SSLContext:
    """Return a context that trusts only the certificates in a file."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    content = _read("trust", path)
    try:
        if _is_pem(content):
            context.load_verify_locations(path)
        else:
            _, certificates = _open_pkcs12("trust", content, password)
            context.load_verify_locations(cadata=certificates.decode())
    except ssl.SSLError:
        raise ConfigError(f"Tls: trust: {path} holds no certificate") from None
    return context


def load_certificate(
    context: ssl.SSLContext,
    path: _FilePath,
    key_path: _FilePath | None,
    password: str | None,
) -> None:
    """Give `context` the client's certificate and its key."""
    content = _read("certificate", path)
    keys = _read("key", key_path) if key_path else content
    # OpenSSL would silently take the first of several keys.
    if len(_PEM_KEY.findall(keys)) > 1:
        raise ConfigError(
            f"Tls: {key_path or path} holds several keys. Copy the one to use, and"
            " its certificate, to a file of their own"
        )
    try:
        if _is_pem(content):
            # Without a password of some kind, OpenSSL would prompt for one.
            context.load_cert_chain(path, key_path, password or "")
            return
        # The ssl module reads only files, so the key is written to one, encrypted.
        temporary_password = os.urandom(24).hex().encode()
        key, chain = _open_pkcs12("certificate", content, password, temporary_password)
        with tempfile.TemporaryDirectory() as folder:
            pem = Path(folder, "client.pem")
            pem.write_bytes(key + chain)
            context.load_cert_chain(pem, password=temporary_password)
    except ssl.SSLError:
        raise ConfigError(
            f"Tls: certificate: cannot load {path}: the password is wrong or"
            " missing, or there is no key that matches the certificate"
        ) from None


def _read(setting: str, path: _FilePath) -> bytes:
    problem = " must be a file's path, not its content"
    try:
        return Path(path).read_bytes()
    except OSError as error:
        # If the user gave a key in place of its path, the message must not show it.
        if not _PEM_OR_BASE64.search(str(path)):
            problem = f": {error.strerror}: {path}"
    except (TypeError, ValueError):
        pass
    raise ConfigError(f"Tls: {setting}{problem}")


def _is_pem(content: bytes) -> bool:
    return b"-----BEGIN " in content


def _open_pkcs12(
    setting: str, content: bytes, password: str | None, key_password: bytes = b""
) -> tuple[bytes, bytes]:
    """Return, as PEM, a store's key encrypted with `key_password`, and its certificates."""
    formats = require("cryptography.hazmat.primitives.serialization", "PKCS#12")
    pkcs12 = require(f"{formats.__name__}.pkcs12", "PKCS#12")
    # The library would silently take the first of several keys.
    if key_password and sum(map(content.count, _KEY_BAGS)) > 1:
        raise ConfigError(
            f"Tls: {setting}: the store holds several keys. Export the one to use:"
            " keytool -importkeystore -srckeystore STORE -srcalias NAME"
            " -destkeystore client.p12 -deststoretype PKCS12"
        )
    try:
        secret = password.encode() if password else None
        key, leaf, others = pkcs12.load_key_and_certificates(content, secret)
    except ValueError:
        name = "trust_password" if setting == "trust" else "password"
        raise ConfigError(
            f"Tls: {setting}: the {name} is wrong, or the file is neither PEM nor PKCS#12"
        ) from None
    certificates: list[Any] = [leaf, *others] if leaf else others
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

"""AWS Signature Version 4, computed by botocore's signer."""

from __future__ import annotations

import base64
import re
import time
import warnings
from typing import Any
from urllib.parse import quote, unquote_to_bytes

import httpx

from ..base.checks import check_secret
from ..base.lazy import require
from ..errors import AuthError, ConfigError
from ..messages.request import Request
from ..operations import Api, Scheme
from ..policies.credentials import Auth, AuthContext, Placement
from .settings import without_none

_ALGORITHM = "AWS4-HMAC-SHA256"
_BODY_HASH = "X-Amz-Content-SHA256"
# What comes before ".s3" is the name of a bucket, which may end like a region.
_REGION_IN_HOST = re.compile(
    r"\b((?:[a-z]{2}(?:-gov|-iso[a-z]?)?|eusc-de)"
    r"-(?:north|south|east|west|central)[a-z]*-\d+)\.(?!s3\b)"
)
# A host right under one of these is global, and takes signatures for one region only.
_GLOBAL_REGIONS = {
    "amazonaws.com": "us-east-1",
    "chime.aws.amazon.com": "us-east-1",
    "us-gov.amazonaws.com": "us-gov-west-1",
    "amazonaws.com.cn": "cn-northwest-1",
}


def region_in(host: str) -> str | None:
    """Return the region that a host's name holds or implies, if any."""
    implied = _GLOBAL_REGIONS.get(host.partition(".")[2])
    return next(reversed(_REGION_IN_HOST.findall(host)), implied)


class AwsSigV4(Auth):
    """Signs each request, with its body, as AWS does. It needs the `aws` extra.

        Client(auth=auth.AwsSigV4(access_key_id, secret_access_key))
        Client(auth=auth.AwsSigV4(credentials=boto3.Session(profile_name="etl")))

    It uses only the keys that it is given, and looks for no others.

    Args:
        access_key_id: The ID of the access key.
        secret_access_key: Its secret.
        session_token: The token that comes with temporary keys.
        credentials: In place of those three, botocore's credentials, or a session of
            botocore or boto3. It is asked for each request, so its keys may be renewed.
        region: The region to sign for. By default it is the one in the request's host,
            or else the spec's. It does not choose the server.
        service: The service to sign for, such as "execute-api". By default, the spec's.

    Raises:
        ConfigError: An argument cannot work, or botocore is not installed. A client
            raises it too, if neither this nor its spec names a service, and for a call
            over plain HTTP to a server of AWS's that the spec offers over HTTPS.
    """

    _default_region: str | None = None

    def __init__(
        self,
        access_key_id: str | None = None,
        secret_access_key: str | None = None,
        session_token: str | None = None,
        *,
        credentials: Any = None,
        region: str | None = None,
        service: str | None = None,
    ) -> None:
        library = require("botocore.credentials", "AwsSigV4")
        optional = without_none(
            session_token=session_token, region=region, service=service
        )
        for name, value in optional.items():
            check_secret(f"AwsSigV4: {name}", value)
        if credentials is None:
            credentials = library.Credentials(
                check_secret("AwsSigV4: access_key_id", access_key_id),
                check_secret("AwsSigV4: secret_access_key", secret_access_key),
                session_token,
            )
        elif access_key_id or secret_access_key or session_token:
            raise ConfigError("AwsSigV4: give either the keys or credentials, not both")
        elif not {"get_credentials", "get_frozen_credentials"} & {*dir(credentials)}:
            raise ConfigError(
                "AwsSigV4: credentials must be botocore's credentials, or a session"
            )
        self._source, self._region, self._service = credentials, region, service
        self._account = access_key_id

    def __getstate__(self) -> object:
        if not self._account:
            raise ConfigError(
                "AwsSigV4: botocore's credentials cannot be pickled, since they renew"
                " themselves; make the client in each worker"
            )
        return vars(self)

    def supports(self, scheme: Scheme) -> bool:
        return scheme.aws_service is not None

    def check(self, scheme: Scheme | None) -> None:
        if not (self._service or (scheme and scheme.aws_service)):
            raise ConfigError("AwsSigV4: the spec states no service; pass service=")

    def placement(self, scheme: Scheme | None) -> Placement:
        return Placement(header="Authorization", prefix=f"{_ALGORITHM} ")

    def quota_key(self, context: AuthContext) -> str | None:
        return self._account

    async def sign(self, request: Request, context: AuthContext) -> None:
        stated, headers = context.scheme or Scheme("other"), request.headers
        service = self._service or stated.aws_service or ""
        url, is_s3 = httpx.URL(request.url), service.partition("-")[0] == "s3"
        _check_encryption(url, context.api)
        default_region = self._default_region or stated.aws_region
        region = self._region or region_in(url.host) or default_region
        if not region:
            raise ConfigError("AwsSigV4: the spec states no region; pass region=")
        request.url = _as_signed(url, is_s3)
        if _BODY_HASH not in headers:
            headers[_BODY_HASH] = (await context.hash_body(request, "sha256")).hex()
        # S3 refuses many of its XML documents unless they come with a checksum.
        has_checksum = re.search("content-md5|checksum", " ".join(headers))
        if is_s3 and isinstance(request.content, bytes) and not has_checksum:
            checksum = await context.hash_body(request, "md5")
            headers["Content-MD5"] = base64.b64encode(checksum).decode()
        # A large body takes long to hash, so the keys and the time are read after it.
        keys = await context.driver.run_blocking(self._current_keys)
        headers["X-Amz-Date"] = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        headers.update({"X-Amz-Security-Token": keys.token} if keys.token else {})
        headers.pop("Authorization", None)
        library = require("botocore.auth", "AwsSigV4")
        signer_class = library.S3SigV4Auth if is_s3 else library.SigV4Auth
        _add_signature(request, signer_class(keys, service, region))
        request.secrets.update(filter(None, [keys.secret_key, keys.token]))

    def _current_keys(self) -> Any:
        """Return the keys of this moment. botocore may block to renew them."""
        source = self._source
        try:
            found = getattr(source, "get_credentials", lambda: source)()
            keys = found and found.get_frozen_credentials()
        except Exception as error:
            raise AuthError(f"AwsSigV4: botocore got no keys: {error}") from error
        if not keys:
            raise AuthError("AwsSigV4: the session has no credentials")
        return keys


def defer_to_host(signer: AwsSigV4) -> AwsSigV4:
    """Make a signer use its region only where the request's host decides none."""
    signer._default_region, signer._region = signer._region, None  # noqa: SLF001
    return signer


def secure_server_for(url: str, api: Api) -> int | None:
    """Return the index of the server that offers a plain HTTP URL's host over HTTPS."""
    for index, server in enumerate(api.servers if url.startswith("http:") else ()):
        # A variable stands for one label at most, so that a user's host matches none.
        texts = re.split("(?:{[^}]*})+", "/".join(server.url.split("/")[:3]))
        pattern = r"\.?[\w-]*".join(map(re.escape, texts))
        if texts[0] and re.match(f"{pattern}(/|$)", f"https{url[4:]}"):
            return index
    return None


def _check_encryption(url: httpx.URL, api: Api) -> None:
    """Object to a signature that would travel in clear, although it need not."""
    if (index := secure_server_for(str(url), api)) is not None:
        problem = (
            f"AwsSigV4: plain HTTP to {url.host} exposes the signature and any session"
            f" token; pass server={index}, or a base URL that starts with https://"
        )
        if url.host.endswith(tuple(f".{domain}" for domain in _GLOBAL_REGIONS)):
            raise ConfigError(problem)
        # Any other server may be the user's own, and run without TLS.
        warnings.warn(problem, stacklevel=1)


def _as_signed(url: httpx.URL, is_s3: bool) -> str:
    """Escape a URL as the server will before it checks, since botocore signs it as it is."""

    def escape(match: re.Match[str]) -> str:
        return quote(unquote_to_bytes(match[0]), safe="")

    path, mark, query = url.raw_path.decode().partition("?")
    path = re.sub("[^/]+", escape, path) if is_s3 else path
    query = re.sub("(?<==)[^&]+|[^&=]+", escape, query.replace("+", " "))
    return str(url.copy_with(raw_path=f"{path}{mark}{query}".encode()))


def _add_signature(request: Request, signer: Any) -> None:
    """Take the steps of the signer's `add_auth`, which would log the session token."""
    library = require("botocore.awsrequest", "AwsSigV4")
    message = library.AWSRequest(request.method, request.url, dict(request.headers))
    message.context["timestamp"] = request.headers["X-Amz-Date"]
    text = signer.string_to_sign(message, signer.canonical_request(message))
    signature = signer.signature(text, message)
    names = signer.signed_headers(signer.headers_to_sign(message))
    request.secrets.add(signature)
    request.headers["Authorization"] = (
        f"{_ALGORITHM} Credential={signer.scope(message)}, SignedHeaders={names},"
        f" Signature={signature}"
    )

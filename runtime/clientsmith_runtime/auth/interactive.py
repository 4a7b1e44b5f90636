"""OAuth 2 flows in which a person logs in."""

from __future__ import annotations

import base64
import hashlib
import secrets
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Unpack

from ..base.checks import check_function
from ..base.urls import with_query_value
from ..errors import AuthError
from ..policies.credentials import AuthContext
from ..policies.retry_after import seconds_until
from .browser import (
    DEFAULT_REDIRECT_URI,
    Prompt,
    call_prompt,
    check_redirect_uri,
    listen_at,
)
from .oauth2 import OAuth2, OAuth2Options, read_token, to_token
from .stores import Token
from .token_responses import fields_of, login_error


class _BrowserFlow(OAuth2):
    """A flow that sends a person to the authorization page."""

    _is_interactive = True

    def __init__(
        self,
        client_id: str,
        client_secret: str | None = None,
        *,
        redirect_uri: str = DEFAULT_REDIRECT_URI,
        prompt: Prompt | None = None,
        **options: Unpack[OAuth2Options],
    ) -> None:
        super().__init__(client_id or "", client_secret, options)
        check_function(f"{type(self).__name__}: prompt", prompt)
        self._redirect_uri = check_redirect_uri(type(self).__name__, redirect_uri)
        self._prompt = prompt

    async def _authorize(
        self, context: AuthContext, required: str, **query: str
    ) -> dict[str, str]:
        """Return the fields that the browser brings back, and the redirect_uri used."""
        url = await self._find_url("authorization_url", context)
        state, client_id = secrets.token_urlsafe(24), self._client["client_id"]
        with listen_at(self._redirect_uri) as login:
            query |= self._with_scope(
                context,
                client_id=client_id,
                redirect_uri=login.redirect_uri,
                state=state,
            )
            for name, value in (self._parameters | query).items():
                url = with_query_value(url, name, value)
            fields = await login.run(url, self._prompt, context.driver)
        if "error" in fields:
            reason = f"{fields['error']} {fields.get('error_description', '')}".strip()
            raise AuthError(f"the login was refused: {reason!r}")
        if required not in fields:
            raise AuthError(
                f"the address has no {required}; it must be the whole final URL"
            )
        if fields.get("state") != state:
            raise AuthError("the address has the wrong state: it is from another login")
        return fields | {"redirect_uri": login.redirect_uri}


class OAuth2AuthorizationCode(_BrowserFlow):
    """OAuth 2's authorization code flow, with PKCE. A person logs in with a browser.

        store = auth.FileTokenStore("tokens.json")
        Client(auth=auth.OAuth2AuthorizationCode(client_id, store=store))

    The first call opens the browser, and raises AuthError unless the person logs in
    within five minutes. With a `store`, they log in only once.

    Args:
        client_id: The ID of the OAuth 2 client.
        client_secret: Its secret, if it has one.
        redirect_uri: Where the browser is sent afterwards. One on this machine is
            listened at, and port 0 means a free port. For any other, the person pastes
            the final URL at the terminal.
        prompt: A function that takes the URL to visit, in place of the browser and the
            terminal. It returns the final URL, or None to wait for the callback.
        options: Those of `OAuth2ClientCredentials`, such as `scopes` and `store`.

    Raises:
        ConfigError: An option is unknown, or its value cannot work.
    """

    _flow = "authorizationCode"
    _required_urls = ("authorization_url", "token_url")

    async def _log_in(self, context: AuthContext) -> Token:
        verifier = secrets.token_urlsafe(48)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
        authorization = await self._authorize(
            context,
            "code",
            response_type="code",
            code_challenge=challenge.decode().rstrip("="),
            code_challenge_method="S256",
        )
        fields = {name: authorization[name] for name in ("code", "redirect_uri")}
        fields |= {"grant_type": "authorization_code", "code_verifier": verifier}
        return read_token(await self._post_form("token_url", fields, context))


class OAuth2Implicit(_BrowserFlow):
    """OAuth 2's implicit flow. A person logs in with a browser whenever a token expires.

        Client(auth=auth.OAuth2Implicit(client_id, scopes=["read"]))

    It takes the arguments of `OAuth2AuthorizationCode`, except for `client_secret`.
    """

    _flow = "implicit"
    _required_urls = ("authorization_url",)

    def __init__(
        self,
        client_id: str,
        *,
        redirect_uri: str = DEFAULT_REDIRECT_URI,
        prompt: Prompt | None = None,
        **options: Unpack[OAuth2Options],
    ) -> None:
        super().__init__(client_id, redirect_uri=redirect_uri, prompt=prompt, **options)

    async def _log_in(self, context: AuthContext) -> Token:
        fields = await self._authorize(context, "access_token", response_type="token")
        return to_token(fields)


@dataclass(frozen=True)
class DeviceCode:
    """What the `prompt` of an `OAuth2DeviceCode` must show to the person."""

    url: str
    """The page to open."""
    user_code: str
    """The code to enter there."""


def _print_device_code(code: DeviceCode) -> None:
    print(f"To log in, open {code.url!r} and enter {code.user_code!r}", file=sys.stderr)


class OAuth2DeviceCode(OAuth2):
    """OAuth 2's device flow. A person enters a code in a browser on any machine.

        store = auth.FileTokenStore("tokens.json")
        Client(auth=auth.OAuth2DeviceCode(client_id, store=store))

    The first call shows the code and waits. It raises AuthError if the person refuses,
    or if the code expires.

    Args:
        client_id: The ID of the OAuth 2 client.
        client_secret: Its secret, if it has one.
        prompt: A function that shows a `DeviceCode`. By default it goes to stderr.
        options: Those of `OAuth2ClientCredentials`, such as `device_url` and `store`.

    Raises:
        ConfigError: An option is unknown, or its value cannot work.
    """

    _flow = "deviceAuthorization"
    _required_urls = ("device_url", "token_url")
    _is_interactive = True

    def __init__(
        self,
        client_id: str,
        client_secret: str | None = None,
        *,
        prompt: Callable[[DeviceCode], object] | None = None,
        **options: Unpack[OAuth2Options],
    ) -> None:
        super().__init__(client_id or "", client_secret, options)
        check_function("OAuth2DeviceCode: prompt", prompt)
        self._prompt = prompt or _print_device_code

    async def _log_in(self, context: AuthContext) -> Token:
        driver = context.driver
        response = await self._post_form(
            "device_url", self._with_scope(context), context
        )
        device = fields_of(response)
        if not response.ok or "device_code" not in device:
            raise login_error(response, "device_code")
        page_url = device.get("verification_uri") or device.get("verification_url")
        code = DeviceCode(str(page_url), str(device.get("user_code")))
        await call_prompt(self._prompt, code, driver)
        interval = seconds_until(str(device.get("interval"))) or 5
        deadline = driver.now() + (seconds_until(str(device.get("expires_in"))) or 600)
        grant_type = "urn:ietf:params:oauth:grant-type:device_code"
        fields = {"grant_type": grant_type, "device_code": str(device["device_code"])}
        while driver.now() < deadline:
            await driver.sleep(interval)
            response = await self._post_form("token_url", fields, context)
            error = fields_of(response).get("error")
            if error == "slow_down":
                interval += 5
            elif error != "authorization_pending":
                return read_token(response)
        raise AuthError("nobody logged in before the device code expired")

"""OAuth 2 flows in which a person logs in."""

from __future__ import annotations

import base64
import hashlib
import secrets
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Unpack

from ..base.urls import with_query_value
from ..errors import AuthError
from ..policies.credentials import AuthContext
from ..policies.retry_after import seconds_until
from .browser import ANY_PORT, Prompt, check_prompt, check_redirect, listening, show
from .oauth2 import OAuth2, OAuth2Options, token_from, token_of
from .renewing import fields_of, refusal
from .stores import Token


class _InBrowser(OAuth2):
    def __init__(
        self,
        client_id: str,
        client_secret: str | None = None,
        *,
        redirect_uri: str = ANY_PORT,
        prompt: Prompt | None = None,
        **options: Unpack[OAuth2Options],
    ) -> None:
        super().__init__(client_id or "", client_secret, options)
        check_prompt(type(self).__name__, prompt)
        self._redirect_uri = check_redirect(type(self).__name__, redirect_uri)
        self._prompt = prompt

    async def _authorize(
        self, context: AuthContext, wanted: str, **fields: str
    ) -> dict[str, str]:
        """What the browser brings back, with the redirect_uri that it was given."""
        url = await self._url("authorization_url", context)
        state, client_id = secrets.token_urlsafe(24), self._client["client_id"]
        with listening(self._redirect_uri) as visit:
            fields |= self._asking(
                client_id=client_id, redirect_uri=visit.redirect_uri, state=state
            )
            for name, value in (self._parameters | fields).items():
                url = with_query_value(url, name, value)
            answer = await visit.outcome(url, self._prompt, context.driver)
        if "error" in answer:
            reason = f"{answer['error']} {answer.get('error_description', '')}".strip()
            raise AuthError(f"the login was refused: {reason!r}")
        if wanted not in answer:
            raise AuthError(
                f"the address has no {wanted}; it must be the whole final URL"
            )
        if answer.get("state") != state:
            raise AuthError("the address has the wrong state: it is from another login")
        return answer | {"redirect_uri": visit.redirect_uri}


class OAuth2AuthorizationCode(_InBrowser):
    """With PKCE. Give it a `store`, and the person logs in only once."""

    _flow = "authorizationCode"
    _needs = ("authorization_url", "token_url")

    async def _grant(self, context: AuthContext) -> Token:
        verifier = secrets.token_urlsafe(48)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
        answer = await self._authorize(
            context,
            "code",
            response_type="code",
            code_challenge=challenge.decode().rstrip("="),
            code_challenge_method="S256",
        )
        fields = {name: answer[name] for name in ("code", "redirect_uri")}
        fields |= {"grant_type": "authorization_code", "code_verifier": verifier}
        return token_from(await self._post("token_url", fields, context))


class OAuth2Implicit(_InBrowser):
    _flow = "implicit"
    _needs = ("authorization_url",)

    def __init__(
        self,
        client_id: str,
        *,
        redirect_uri: str = ANY_PORT,
        prompt: Prompt | None = None,
        **options: Unpack[OAuth2Options],
    ) -> None:
        super().__init__(client_id, redirect_uri=redirect_uri, prompt=prompt, **options)

    async def _grant(self, context: AuthContext) -> Token:
        return token_of(
            await self._authorize(context, "access_token", response_type="token")
        )


@dataclass(frozen=True)
class DeviceCode:
    """What to show the person: the page to open, and the code to enter there."""

    url: str
    user_code: str


def _on_terminal(code: DeviceCode) -> None:
    print(f"To log in, open {code.url!r} and enter {code.user_code!r}", file=sys.stderr)


class OAuth2DeviceCode(OAuth2):
    _flow = "deviceAuthorization"
    _needs = ("device_url", "token_url")

    def __init__(
        self,
        client_id: str,
        client_secret: str | None = None,
        *,
        prompt: Callable[[DeviceCode], object] | None = None,
        **options: Unpack[OAuth2Options],
    ) -> None:
        super().__init__(client_id or "", client_secret, options)
        check_prompt("OAuth2DeviceCode", prompt)
        self._prompt = prompt or _on_terminal

    async def _grant(self, context: AuthContext) -> Token:
        driver = context.driver
        response = await self._post("device_url", self._asking(), context)
        data = fields_of(response)
        if not response.ok or "device_code" not in data:
            raise refusal(response, "device_code")
        page = data.get("verification_uri") or data.get("verification_url")
        code = DeviceCode(str(page), str(data.get("user_code")))
        await show(self._prompt, code, driver)
        interval = seconds_until(str(data.get("interval"))) or 5
        deadline = driver.now() + (seconds_until(str(data.get("expires_in"))) or 600)
        grant = "urn:ietf:params:oauth:grant-type:device_code"
        fields = {"grant_type": grant, "device_code": str(data["device_code"])}
        while driver.now() < deadline:
            await driver.sleep(interval)
            response = await self._post("token_url", fields, context)
            error = fields_of(response).get("error")
            if error not in ("authorization_pending", "slow_down"):
                return token_from(response)
            interval += 5 * (error == "slow_down")
        raise AuthError("nobody logged in before the device code expired")

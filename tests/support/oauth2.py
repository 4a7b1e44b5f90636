"""Authlib's OAuth 2 server, and a stand-in for the person at the browser."""

import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import flask
import httpx
from authlib.integrations.flask_oauth2 import AuthorizationServer, ResourceProtector
from authlib.oauth2 import rfc6749, rfc6750, rfc7636, rfc8628
from werkzeug.serving import make_server

CLIENT_SECRET, PASSWORD = "s3:cr+et/%41 &=", "pä ss&=+"
LIFETIME = 3600
_AUTH_METHODS = ["client_secret_basic", "client_secret_post", "none"]


@contextmanager
def serving(app):
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


def paste(url):
    """Agree on the page, and copy the address that it leads to."""
    with httpx.Client(trust_env=False, verify=False) as browser:
        return browser.get(url).headers["Location"]


def browse(url):
    """Agree on the page, and follow it to the callback."""
    address, _, fragment = paste(url).partition("#")
    with httpx.Client(trust_env=False, verify=False) as browser:
        page = browser.get(address).raise_for_status()
        if fragment:  # do what the page's script does
            assert "location.replace('?'+location.hash.slice(1))" in page.text
            browser.get(f"{address}?{fragment}").raise_for_status()


class _Client(rfc6749.ClientMixin):
    """Its ID says how it must authenticate."""

    def __init__(self, name):
        self.name = name

    def get_client_id(self):
        return self.name

    def get_allowed_scope(self, scope):
        return scope or ""

    def check_client_secret(self, secret):
        return secret == CLIENT_SECRET

    def check_endpoint_auth_method(self, method, endpoint):
        return method == _AUTH_METHODS[["header", "body", "public"].index(self.name)]

    def check_redirect_uri(self, _):
        return True

    check_response_type = check_grant_type = check_redirect_uri


class _Issued(SimpleNamespace, rfc6749.TokenMixin, rfc6749.AuthorizationCodeMixin):
    """A token or an authorization code."""

    revoked = False

    def check_client(self, client):
        return client.name == self.client

    def get_scope(self):
        return self.scope

    def get_redirect_uri(self):
        return self.redirect_uri

    def is_expired(self):
        return time.time() > self.expires_at

    def is_revoked(self):
        return self.revoked


class Provider:
    """`forms` holds each token request; a refresh token works once."""

    def __init__(self):
        self.url, self.forms, self.pages, self.refusals = "", [], [], 0
        self.tokens, self.refresh_tokens, self.codes, self.devices = {}, {}, {}, {}
        self.agrees, self.device_answers = True, []
        self.before_token_reply = lambda: None
        self.app = flask.Flask(__name__)
        self.app.config.update(
            OAUTH2_REFRESH_TOKEN_GENERATOR=True,
            OAUTH2_TOKEN_EXPIRES_IN=dict.fromkeys(
                ["client_credentials", "password", "refresh_token"], LIFETIME
            ),
        )
        server = AuthorizationServer(self.app, _Client, self._save)
        _add_grants(server, self)
        _add_routes(server, self)

    @property
    def grants(self):
        return [form["grant_type"].rpartition(":")[2] for form in self.forms]

    def revoke(self):
        for token in self.tokens.values():
            token.revoked = True

    def issue(self):
        """Tokens for the client "header", as if got by some other means."""
        form = {"grant_type": "password", "username": "ann", "password": PASSWORD}
        form |= {"client_id": "body", "client_secret": CLIENT_SECRET}
        tokens = self.app.test_client().post("/token", data=form).json
        self.refresh_tokens[tokens["refresh_token"]].client = "header"
        self.forms.clear()
        return {name: tokens[name] for name in ("access_token", "refresh_token")}

    def _save(self, token, request):
        issued = self.tokens[token["access_token"]] = _Issued(
            client=request.client.name,
            user=request.user,
            scope=token.get("scope", ""),
            expires_at=time.time() + token["expires_in"],
            refresh_token=token.get("refresh_token"),
        )
        self.refresh_tokens[issued.refresh_token] = issued


def _add_grants(server, provider):
    class AnyClient:
        TOKEN_ENDPOINT_AUTH_METHODS = _AUTH_METHODS

    class Credentials(AnyClient, rfc6749.ClientCredentialsGrant):
        pass

    class Password(AnyClient, rfc6749.ResourceOwnerPasswordCredentialsGrant):
        def authenticate_user(self, username, password):
            return username if password == PASSWORD else None

    class Refresh(AnyClient, rfc6749.RefreshTokenGrant):
        INCLUDE_NEW_REFRESH_TOKEN = True

        def authenticate_refresh_token(self, refresh_token):
            return provider.refresh_tokens.get(refresh_token)

        def authenticate_user(self, issued):
            return issued.user

        def revoke_old_credential(self, issued):
            del provider.refresh_tokens[issued.refresh_token]

    class Code(AnyClient, rfc6749.AuthorizationCodeGrant):
        def save_authorization_code(self, code, request):
            provider.codes[code] = _Issued(**{"scope": "", **request.payload.data})

        def query_authorization_code(self, code, client):
            return provider.codes.pop(code, None)

        def delete_authorization_code(self, code):
            """Looking it up has removed it."""

        def authenticate_user(self, code):
            return "ann"

    class AlwaysPkce(rfc7636.CodeChallenge):
        def is_code_challenge_required(self, request):
            return True

    class Device(rfc8628.DeviceCodeGrant):
        def query_device_credential(self, device_code):
            return provider.devices.get(device_code)

        def query_user_grant(self, user_code):
            return None if provider.device_answers else ("ann", provider.agrees)

        def should_slow_down(self, credential):
            return provider.device_answers.pop(0) == "slow_down"

    class DeviceEndpoint(rfc8628.DeviceAuthorizationEndpoint):
        def get_verification_uri(self):
            return f"{provider.url}/activate"

        def save_device_credential(self, client_id, scope, data):
            provider.devices[data["device_code"]] = rfc8628.DeviceCredentialDict(
                data, client_id=client_id, scope=scope
            )

    for grant in (Credentials, Password, Refresh, Device, rfc6749.ImplicitGrant):
        server.register_grant(grant)
    server.register_grant(Code, [AlwaysPkce()])
    server.register_endpoint(DeviceEndpoint)


def _add_routes(server, provider):
    class Validator(rfc6750.BearerTokenValidator):
        def authenticate_token(self, token):
            return provider.tokens.get(token)

    app, request, protector = provider.app, flask.request, ResourceProtector()
    protector.register_token_validator(Validator())

    @app.post("/token")
    def token():
        provider.forms.append(request.form.to_dict())
        response = server.create_token_response()
        provider.before_token_reply()
        return response

    @app.get("/authorize")
    def authorize():
        provider.pages.append(request.args.to_dict())
        grant = server.get_consent_grant(end_user="ann")
        user = "ann" if provider.agrees else None
        return server.create_authorization_response(grant=grant, grant_user=user)

    @app.post("/device")
    def device():
        return server.create_endpoint_response("device_authorization")

    @app.get("/.well-known/openid-configuration")
    def discovery():
        return {
            "token_endpoint": f"{provider.url}/token",
            "authorization_endpoint": f"{provider.url}/authorize",
            "device_authorization_endpoint": f"{provider.url}/device",
        }

    @app.get("/me")
    def me():
        with protector.acquire() as token:
            return {"client": token.client, "user": token.user, "scope": token.scope}

    @app.get("/by-query")
    def by_query():
        token = provider.tokens.get(request.args.get("access_token"))
        Validator().validate_token(token, None, request)
        return {"client": token.client, "header": request.headers.get("Authorization")}

    @app.after_request
    def count(response):
        provider.refusals += response.status_code == 401 and request.path == "/me"
        return response

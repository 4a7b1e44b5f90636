"""Authlib's OAuth 2 server with RFC 7523's grant and client authentication."""

import flask
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2 import rfc6749, rfc7523
from joserfc import jwk

_METHOD = rfc7523.JWTBearerClientAssertion.CLIENT_AUTH_METHOD
RSA_KEY, EC_KEY = jwk.RSAKey.generate_key(2048), jwk.ECKey.generate_key("P-256")
RSA_PEM, EC_PEM = (key.as_pem(private=True).decode() for key in (RSA_KEY, EC_KEY))


class _Client(rfc6749.ClientMixin):
    def __init__(self, name):
        self.name = name

    def get_client_id(self):
        return self.name

    def get_allowed_scope(self, scope):
        return scope or ""

    def get_jwks(self):
        key = EC_KEY if self.name == "curved" else RSA_KEY
        return jwk.KeySet.import_key_set({"keys": [key.as_dict(False, kid="k1")]})

    def check_endpoint_auth_method(self, method, endpoint):
        return method == _METHOD

    def check_grant_type(self, grant_type):
        return True


class AssertionProvider:
    """`forms` holds each token request. `outages` of them are checked, then get a 503."""

    def __init__(self):
        self.url, self.forms, self.tokens, self.outages = "", [], {}, 0
        self.app = flask.Flask(__name__)
        self._server = AuthorizationServer(self.app, _Client, self._save)
        _add_grants(self._server, self)
        self.app.add_url_rule("/token", view_func=self._token, methods=["POST"])
        self.app.add_url_rule("/me", view_func=self._me)

    def _save(self, token, request):
        who = {"client": request.client.name, "user": request.user}
        self.tokens[token["access_token"]] = who | {"scope": token.get("scope", "")}

    def _token(self):
        self.forms.append(flask.request.form.to_dict())
        response = self._server.create_token_response()
        return ("", 503) if len(self.forms) <= self.outages else response

    def _me(self):
        token = flask.request.headers.get("Authorization", "").removeprefix("Bearer ")
        return self.tokens.get(token) or ("", 401)


def _add_grants(server, provider):
    seen = set()

    class Addressed:
        def get_audiences(self):
            return [f"{provider.url}/token", "urn:provider"]

    class Grant(Addressed, rfc7523.JWTBearerGrant):
        def resolve_issuer_client(self, issuer):
            return _Client(issuer)

        def authenticate_user(self, subject):
            return subject

        def has_granted_permission(self, client, user):
            return True

    class Assertion(Addressed, rfc7523.JWTBearerClientAssertion):
        def validate_jti(self, claims, jti):
            is_new = jti not in seen
            seen.add(jti)
            return is_new

    class Credentials(rfc6749.ClientCredentialsGrant):
        TOKEN_ENDPOINT_AUTH_METHODS = (_METHOD,)

    server.register_client_auth_method(_METHOD, Assertion())
    server.register_grant(Grant)
    server.register_grant(Credentials)

"""Authlib's OAuth 1.0a server."""

import base64
import hmac
from types import SimpleNamespace

import flask
from authlib.integrations import flask_oauth1
from authlib.oauth1 import rfc5849
from authlib.oauth1.rfc5849.signature import generate_signature_base_string
from authlib.oauth1.rfc5849.util import escape

KEY, SECRET = "consumer key", "s3/cr&et+é"


def _verify_sha256(request):
    """Authlib has no SHA-256, but the text to sign is still its own work."""
    key = f"{escape(request.client_secret)}&{escape(request.token_secret or '')}"
    text = generate_signature_base_string(request)
    digest = hmac.digest(key.encode(), text.encode(), "sha256")
    return request.signature == base64.b64encode(digest).decode()


class _Cache(dict):
    def set(self, key, value, timeout):
        self[key] = value

    def add(self, key, value, timeout):
        is_new, self[key] = key not in self, value
        return is_new

    def delete(self, key):
        del self[key]


class _Request(flask.Request):
    @property
    def url(self):
        """As it was sent. Flask's own is decoded, which Authlib then refuses."""
        return self.host_url.rstrip("/") + self.environ["RAW_URI"]


class Provider:
    def __init__(self):
        self.url, self.tokens, self.agrees = "", {}, True
        self.app = app = flask.Flask(__name__)
        app.request_class = _Request
        app.config["OAUTH1_SUPPORTED_SIGNATURE_METHODS"] = ["HMAC-SHA1", "HMAC-SHA256"]
        consumer = SimpleNamespace(
            get_client_secret=lambda: SECRET,
            get_default_redirect_uri=lambda: f"{self.url}/pin",
        )
        cache, request = _Cache(), flask.request
        server = flask_oauth1.AuthorizationServer(app, {KEY: consumer}.get)
        server.register_signature_method("HMAC-SHA256", _verify_sha256)
        flask_oauth1.register_nonce_hooks(server, cache)
        flask_oauth1.register_temporary_credential_hooks(server, cache)
        server.register_hook("create_token_credential", self.issue)
        protected = flask_oauth1.ResourceProtector(
            app,
            {KEY: consumer}.get,
            lambda _, token: self.tokens.get(token),
            flask_oauth1.create_exists_nonce_func(cache),
        )

        @app.post("/initiate")
        def initiate():
            return server.create_temporary_credentials_response()

        @app.get("/authorize")
        def authorize():
            user = SimpleNamespace(get_user_id=lambda: "ann") if self.agrees else None
            return server.create_authorization_response(grant_user=user)

        @app.post("/token")
        def token():
            return server.create_token_response()

        @app.route("/user/<path:_>", methods=["GET", "POST"])
        @protected()
        def as_user(_):
            return _seen(server.create_oauth1_request(None))

        @app.route("/consumer/<path:_>", methods=["GET", "POST"])
        def as_consumer(_):
            signed = server.create_oauth1_request(None)
            signed.client = consumer
            server.validate_timestamp_and_nonce(signed)
            server.validate_oauth_signature(signed)
            return _seen(signed)

        @app.errorhandler(rfc5849.errors.OAuth1Error)
        def refuse(error):
            return server.handle_error_response(error)

        def _seen(signed):
            return {
                "realm": signed.realm,
                "method": signed.signature_method,
                "token": signed.token,
                "values": request.values.to_dict(flat=False),
            }

    def issue(self, token, _=None):
        self.tokens[token["oauth_token"]] = rfc5849.TemporaryCredential(token)
        return self.tokens[token["oauth_token"]]

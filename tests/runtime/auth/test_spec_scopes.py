"""OAuth 2 asks for the scopes that the spec lists, if it is told to."""

import pytest

from clientsmith_runtime import Client, ConfigError, auth
from tests.support.oauth2 import CLIENT_SECRET, browse

SPEC = """
security: [{oauth: [profile]}]
paths:
  /me:
    get: {operationId: me, responses: &any {"200": {description: ""}}}
  /rows:
    get:
      operationId: list
      security: [{oauth: [photos]}, {oauth: [all]}, {oauth: [read]}]
      responses: *any
    post: {operationId: add, security: [{oauth: [all]}], responses: *any}
    delete: {operationId: clear, security: [{oauth: [all]}], responses: *any}
  /count:
    get: {operationId: count, security: [{oauth: [all]}, {oauth: [read]}], responses: *any}
  /mine:
    get: {operationId: mine, security: [{oauth: [person]}], responses: *any}
components:
  securitySchemes:
    oauth:
      type: oauth2
      flows:
        clientCredentials:
          tokenUrl: /token
          scopes: {profile: "", read: "", all: "", photos: "", unused: ""}
        authorizationCode:
          authorizationUrl: /authorize
          tokenUrl: /token
          scopes: {profile: "", person: ""}
"""


@pytest.fixture(scope="module")
def whole(generate):
    return generate(SPEC)


@pytest.fixture(scope="module")
def reader(generate):
    return generate(SPEC, "--exclude-operation", "add", "--exclude-operation", "clear")


@pytest.fixture
def granted(provider, mode):
    def granted(package, login):
        client = mode.client(package, base_url=provider.url, auth=login)
        return client.request("GET", "/me").json()["scope"]

    return granted


def machine(**options):
    return auth.OAuth2ClientCredentials("header", CLIENT_SECRET, **options)


def test_none_are_asked_for_by_default(granted, whole):
    assert granted(whole, machine()) == ""


def test_each_client_gets_what_its_operations_need(granted, provider, whole, reader):
    login = machine(spec_scopes=True, scopes=["offline", "read"])
    for _ in range(2):
        assert granted(whole, login) == "offline read all profile"
        assert granted(reader, login) == "offline read profile"
    assert len(provider.forms) == 2


def test_a_flow_asks_only_for_its_own(granted, whole):
    login = auth.OAuth2AuthorizationCode(
        "header",
        CLIENT_SECRET,
        redirect_uri="http://127.0.0.1:0/callback",
        prompt=browse,
        spec_scopes=True,
    )
    assert granted(whole, login) == "person profile"


def test_a_spec_whose_operations_name_none(granted, generate):
    spec = "security: [{oauth: []}]\npaths: {}\n" + SPEC[SPEC.index("components:") :]
    scopes = granted(generate(spec), machine(spec_scopes=True))
    assert scopes == "all photos profile read unused"


def test_a_spec_without_scopes_is_an_error(provider):
    login = machine(spec_scopes=True, token_url="/token")
    client = Client(base_url=provider.url, auth=login)
    with client, pytest.raises(ConfigError, match="the spec lists no scopes"):
        client.request("GET", "/me")


def test_from_the_environment(reader, provider, monkeypatch):
    prefix = reader.__name__.upper()
    monkeypatch.setenv(f"{prefix}_CLIENT_ID", "header")
    monkeypatch.setenv(f"{prefix}_CLIENT_SECRET", CLIENT_SECRET)
    monkeypatch.setenv(f"{prefix}_SPEC_SCOPES", "True")
    with reader.Client.from_env(base_url=provider.url) as client:
        assert client.request("GET", "/me").json()["scope"] == "profile read"
    monkeypatch.setenv(f"{prefix}_SPEC_SCOPES", "read")
    with pytest.raises(ConfigError, match="SPEC_SCOPES must be true or false"):
        reader.Client.from_env()

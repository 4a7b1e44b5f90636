import base64
import json
import re
import uuid

import httpx
import pytest


@pytest.fixture
def auth(gitea_client_package):
    return gitea_client_package.auth


@pytest.fixture
def whoami(gitea_client_package, mode):
    def whoami(credential):
        reply = mode.client(
            gitea_client_package, auth=credential
        ).user.get_current.raw()
        return reply.json()["login"] if reply.ok else reply.status

    return whoami


def test_passwords_and_keys(gitea, auth, whoami):
    for credential in [
        auth.Basic(gitea.user, gitea.password),
        auth.ApiKey(gitea.token, prefix="token "),
        auth.ApiKey(gitea.token, header="Authorization", prefix="token"),
        auth.ApiKey(gitea.token, query="access_token"),
        {"Token": auth.ApiKey(gitea.token)},
        auth.Bearer(gitea.token),
    ]:
        assert whoami(credential) == gitea.user
    assert whoami(auth.ApiKey(gitea.token)) == 401  # without the prefix


def test_a_custom_login(gitea, auth, whoami):
    pair = base64.b64encode(f"{gitea.user}:{gitea.password}".encode()).decode()
    login = auth.Login(
        f"/users/{gitea.user}/tokens",
        headers={"Authorization": f"Basic {pair}"},
        body={"name": uuid.uuid4().hex, "scopes": ["read:user"]},
        token_path="sha1",
        send_prefix="token",
    )
    assert whoami(login) == gitea.user


def test_oauth2_with_discovery(
    gitea, gitea_client_package, auth, whoami, mode, tmp_path
):
    admin = mode.client(gitea_client_package, auth=auth.Bearer(gitea.token))
    body = {"name": uuid.uuid4().hex, "redirect_uris": ["http://127.0.0.1/callback"]}
    app = admin.request("POST", "/user/applications/oauth2", body=body).json()
    visits = []

    def person(url):
        def hidden(page):
            return dict(
                re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text)
            )

        visits.append(url)
        with httpx.Client(base_url=gitea.url, trust_env=False) as browser:
            name = {"user_name": gitea.user, "password": gitea.password}
            browser.post("/user/login", data=hidden(browser.get("/user/login")) | name)
            form = hidden(browser.get(url)) | {"granted": "true"}
            browser.post("/login/oauth/grant", data=form, follow_redirects=True)

    options = {"discovery_url": "/.well-known/openid-configuration"}
    store = auth.FileTokenStore(tmp_path / "tokens")
    login = auth.OAuth2AuthorizationCode(
        app["client_id"], prompt=person, store=store, **options
    )
    assert whoami(login) == gitea.user
    [token] = json.loads((tmp_path / "tokens").read_text())["tokens"].values()
    refused = auth.OAuth2Token(
        "stale",
        refresh_token=token["refresh_token"],
        client_id=app["client_id"],
        **options,
    )
    assert (whoami(refused), len(visits)) == (gitea.user, 1)

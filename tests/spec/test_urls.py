"""Specs and references fetched over HTTP."""

from collections.abc import Callable

import pytest

from clientsmith.spec import limits
from tests.spec.support import (
    STRING,
    Folder,
    Site,
    loaded,
    openapi,
    ref,
    refusal,
    swagger,
    with_schemas,
)

NewSite = Callable[[], Site]


def with_secrets(url: str) -> str:
    return url.replace("//", "//me:s3cret@") + "?key=s3cret"


def test_references_within_the_origin_get_the_headers(site: Site) -> None:
    site.files = {"/v1/api": with_schemas(Pet=ref("../pet.json")), "/pet.json": STRING}
    result = loaded(site.url + "/v1/api", headers={"X-Key": "k"})
    assert result.schemas == {"Pet": STRING}
    assert [headers["X-Key"] for _, headers in site.requests] == ["k", "k"]


def test_credentials_stay_at_the_origin(site: Site, new_site: NewSite) -> None:
    other = new_site()
    site.redirects["/api"] = other.url + "/moved"
    other.files["/moved"] = openapi()
    loaded(with_secrets(site.url + "/api"), headers={"X-Key": "k"})
    [(path, first)], [(_, second)] = site.requests, other.requests
    assert (path, first["X-Key"]) == ("/api?key=s3cret", "k")
    assert first["Authorization"].startswith("Basic ")
    assert (second["X-Key"], second["Authorization"]) == (None, None)


@pytest.mark.parametrize("redirected", [False, True])
def test_another_origin_needs_permission(
    site: Site, new_site: NewSite, redirected: bool
) -> None:
    other = new_site()
    other.files["/shared/pet"] = STRING
    site.redirects["/pet"] = pet = other.url + "/shared/pet"
    site.files["/api"] = with_schemas(Pet=ref("pet" if redirected else pet))
    source = site.url + "/api"
    assert f"--allow-ref {other.url}" in refusal(source)
    assert "--allow-ref" in refusal(source, allow_refs=[other.url + "/share"])
    assert not other.requests
    result = loaded(source, headers={"X-Key": "k"}, allow_refs=[other.url + "/shared"])
    assert result.schemas == {"Pet": STRING}
    assert other.requests[0][1]["X-Key"] is None


@pytest.mark.parametrize("path", ["/shared/../pet", "/shared/%2e%2e/pet"])
def test_an_allowed_prefix_cannot_be_left(
    folder: Folder, site: Site, path: str
) -> None:
    spec = with_schemas(Pet=ref(site.url + path))
    assert "--allow-ref" in folder.refusal(spec, allow_refs=[site.url + "/shared/"])
    assert not site.requests


def test_a_remote_document_never_reaches_files(folder: Folder, site: Site) -> None:
    site.files["/pet"] = {"items": ref("file://" + folder.write("tag.yaml", STRING))}
    message = folder.refusal(
        with_schemas(Pet=ref(site.url + "/pet")), allow_refs=[site.url]
    )
    assert "cannot refer to a local file" in message


@pytest.mark.parametrize(
    ("path", "key", "expected"),
    [
        ("/gone", "s3cret", "HTTP 404"),
        ("/login", "s3cret", "HTML"),
        ("/loop", "s3cret", "redirects too many times"),
        ("/dangling", "s3cret", "HTTP 404"),
        ("/login", "s3cret\nx", "cannot be fetched"),
        ("/login", "s3cret é", "cannot be fetched"),
    ],
)
def test_errors_hold_no_secrets(site: Site, path: str, key: str, expected: str) -> None:
    site.files = {"/login": "<html>", "/dangling": with_schemas(A=ref("a?key=s3cret"))}
    site.redirects["/loop"] = "/loop?key=s3cret"
    message = refusal(with_secrets(site.url + path), headers={"X-Key": key})
    assert expected in message
    assert site.url + path in message
    assert "s3cret" not in message


@pytest.mark.parametrize(
    ("spec", "path"),
    [
        (openapi(), "/"),
        (openapi(servers=[{"url": "/v2"}]), "/v2"),
        (openapi(servers=[{"url": "v2"}]), "/docs/v2"),
        (swagger(basePath="/api/v1", schemes=["https"]), "/api/v1"),
    ],
)
def test_servers_are_relative_to_the_spec(site: Site, spec: object, path: str) -> None:
    site.files["/docs/api"] = spec
    servers = loaded(with_secrets(site.url + "/docs/api")).data["servers"]
    assert servers == [{"url": site.url + path, "variables": {}}]


def test_size_limit(site: Site, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(limits, "MAX_BYTES", 20)
    site.files["/api"] = openapi()
    assert "over the limit" in refusal(site.url + "/api")


def test_the_full_check_fetches_nothing(folder: Folder, site: Site) -> None:
    schema = {"$dynamicRef": site.url + "/pet", "default": 1}
    result = folder.load(with_schemas(A=schema, B={"$schema": site.url}), strict=True)
    assert "invalid-spec" in result.codes
    assert not site.requests

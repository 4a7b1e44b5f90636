"""Groups inside groups, from the generated files to calls, the fake and the commands."""

import asyncio
import compileall
import importlib
import itertools
import json
import pickle
from operator import attrgetter

import pytest

from tests.support.clients import cli, import_from
from tests.support.nested import NAMES, generate_nested, path_of
from tests.support.server import reply

pytestmark = pytest.mark.slow

SHARED = ("--runtime", "clientsmith_runtime")
_serial = itertools.count()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The client is in a package that is called `api`, as one of its groups is."""
    folder = tmp_path_factory.mktemp("nested") / "nested_home/api/shop"
    assert generate_nested(folder, *SHARED).exit_code == 0
    for parent in folder.parents[:2]:
        (parent / "__init__.py").touch()
    return folder


@pytest.fixture(scope="module")
def shop(folder):
    return import_from(folder.parents[2], "nested_home.api.shop")


def test_each_endpoint_makes_its_own_request_sync_and_async(shop, server):
    server.answer(reply({}))
    client = shop.Client(base_url=server.url)
    later = shop.AsyncClient(base_url=server.url)

    async def call_all():
        async with later:
            for name in NAMES:
                ids = [] if name.endswith(".list") else ["7"]
                first = attrgetter(name)(client).raw(*ids, words=["a"])
                second = await attrgetter(name)(later).raw(*ids, words=["a"])
                url = server.url + "/".join([path_of(name), *ids]) + "?words=a"
                assert first.url == second.url == url
                assert first.request.operation == name

    with client:
        asyncio.run(call_all())


def test_a_group_lists_its_members_and_names_a_near_one(shop):
    client = shop.Client()
    assert dir(client.chat) == ["chat", "get", "list"]
    assert dir(client.checkout) == ["sessions"]
    assert "sessions" not in dir(client)
    with pytest.raises(AttributeError, match="sessions"):
        client.checkout.sesions  # noqa: B018


def test_copies_and_pickles_reach_nested_groups(shop, server):
    server.answer(reply({"title": "a"}))
    client = shop.Client(base_url="http://127.0.0.1:1")
    assert client.checkout.sessions.get
    module = importlib.import_module(f"{shop.__name__}.api.checkout.sessions.get")
    sent = client.with_options(base_url=server.url), module.get("1")
    copy, call = pickle.loads(pickle.dumps(sent))
    with copy:
        assert copy.checkout.sessions.get("1").title == copy.execute(call).title == "a"


def test_the_fake_tells_endpoints_with_the_same_ending_apart(shop):
    fake = importlib.import_module(f"{shop.__name__}.testing").Fake()
    client = fake.client()
    fake.on(client.api.api.get).returns(shop.models.Row(title="inner"))
    assert client.api.api.get("1").title == "inner"
    assert client.api.get("1").title != "inner"
    assert list(client.checkout.sessions.items.list.paginate())
    called = ["api.api.get", "api.get", "checkout.sessions.items.list"]
    assert [call.name for call in fake.calls][:3] == called


def test_call_and_extract_take_a_nested_name(folder, shop, server, tmp_path):
    server.answer(reply({"data": [{"title": "a"}]}))
    url, rows = ["--base-url", server.url], tmp_path / "rows.jsonl"
    assert '"a"' in cli("call", folder, "chat.chat.list", *url).stdout
    cli("extract", folder, "checkout.sessions.items.list", "--to", rows, *url)
    assert json.loads(rows.read_bytes()) == {"title": "a"}
    assert "checkout.sessions.set" in cli("call", folder, "sessions.set", *url).stderr


def test_a_template_sees_every_group(tmp_path):
    (templates := tmp_path / "templates").mkdir()
    (templates / "group.py.jinja").write_text(
        '{% extends "original/group.py.jinja" %}{% block footer %}\n'
        "class Note:\n    NAME = {{ group.name | quote }}\n{% endblock %}"
    )
    out = tmp_path / f"nested_{next(_serial)}"
    assert generate_nested(out, *SHARED, "--templates", templates).exit_code == 0
    assert "checkout.sessions.get" in repr(
        import_from(tmp_path, out.name).Client().checkout.sessions.get
    )
    assert 'NAME = "checkout"' in (out / "api/checkout/__init__.py").read_text()


def test_a_name_goes_from_package_to_module_and_back(tmp_path):
    out = tmp_path / "shop"
    generate_nested(out, *SHARED)
    compileall.compile_dir(out / "api/chat", quiet=2)
    (out / "api/chat/list/__pycache__/forgotten.cpython-311.pyc").touch()
    assert (
        generate_nested(out, *SHARED, **{"chat.list.get": "chat.list"}).exit_code == 0
    )
    assert (out / "api/chat/list.py").exists()
    assert not (out / "api/chat/list").exists()
    compileall.compile_dir(out / "api/chat", quiet=2)
    assert generate_nested(out, *SHARED).exit_code == 0
    assert not list(out.glob("api/chat/__pycache__/list.*"))
    assert not (out / "api/chat/list.py").exists()
    clash = generate_nested(out, *SHARED, **{"chat.get": "chat.list"})
    assert clash.exit_code == 2
    assert "chat.list is the name of both a group and GET /chat/get" in clash.stderr

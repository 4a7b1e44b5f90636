import datetime as dt
import json
from decimal import Decimal
from enum import Enum
from urllib.parse import unquote, unquote_plus
from uuid import UUID

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from clientsmith_runtime import ArgumentError
from tests.support.server import Reply

VALUES = "blue", ["blue", "black"], {"R": 100, "G": 200}
# The style table of OpenAPI 3.1.1, for a string, an array and an object.
TABLE = {
    "path matrix 0": (";c=blue", ";c=blue,black", ";c=R,100,G,200"),
    "path matrix 1": (";c=blue", ";c=blue;c=black", ";R=100;G=200"),
    "path label 0": (".blue", ".blue,black", ".R,100,G,200"),
    "path label 1": (".blue", ".blue.black", ".R=100.G=200"),
    "path simple 0": ("blue", "blue,black", "R,100,G,200"),
    "path simple 1": ("blue", "blue,black", "R=100,G=200"),
    "header simple 0": ("blue", "blue,black", "R,100,G,200"),
    "header simple 1": ("blue", "blue,black", "R=100,G=200"),
    "query form 0": ("c=blue", "c=blue,black", "c=R,100,G,200"),
    "query form 1": ("c=blue", "c=blue&c=black", "R=100&G=200"),
    "query spaceDelimited 0": ("c=blue", "c=blue%20black", "c=R%20100%20G%20200"),
    "query pipeDelimited 0": ("c=blue", "c=blue%7Cblack", "c=R%7C100%7CG%7C200"),
    "query deepObject 1": (
        "c=blue",
        "c%5B0%5D=blue&c%5B1%5D=black",
        "c%5BR%5D=100&c%5BG%5D=200",
    ),
    "cookie form 0": ("c=blue", "c=blue,black", "c=R,100,G,200"),
    "cookie form 1": ("c=blue", "c=blue; c=black", "R=100; G=200"),
    "cookie cookie 1": ("c=blue", "c=blue; c=black", "R=100; G=200"),
}
OTHERS = {
    "reserved": {"in": "query", "allowReserved": True, "explode": False, "schema": {}},
    "encoded": {"in": "query", "content": {"application/json": {"schema": {}}}},
    "whole": {
        "in": "querystring",
        "content": {"application/x-www-form-urlencoded": {"schema": {}}},
    },
    "joined": {
        "in": "querystring",
        "content": {
            "application/x-www-form-urlencoded": {
                "encoding": {"ids": {"explode": False}, "to": {"allowReserved": True}}
            }
        },
    },
    "session": {"in": "cookie", "schema": {"type": "string"}},
    "crumb": {"in": "cookie", "allowReserved": True, "schema": {}},
    "day": {"in": "query", "schema": {"type": "string", "format": "date"}},
}


def name_of(row):
    return row.replace(" ", "_").lower()


@pytest.fixture(scope="module")
def package(generate):
    parameters = dict(OTHERS)
    for row in TABLE:
        place, style, explode = row.split()
        parameters[name_of(row)] = {
            "in": place,
            "style": style,
            "explode": explode == "1",
            "required": True,
            "schema": {},
        }
    paths = {
        f"/{name}"
        + "/{c}"
        * (parameter["in"] == "path"): {
            "get": {
                "operationId": name,
                "tags": ["t"],
                "parameters": [{"name": "c", **parameter}],
                "responses": {"204": {"description": ""}},
            }
        }
        for name, parameter in parameters.items()
    }
    return generate({"openapi": "3.2.0", "paths": paths})


@pytest.fixture
def send(package, server, mode):
    """Calls an operation, and gives the text in which its parameter arrived."""
    group = mode.client(package, base_url=server.url).t

    def send(row, value):
        getattr(group, name_of(row))(c=value)
        seen = server.last
        if row.startswith("path"):
            return seen.target.split("/", 2)[2]
        if row.startswith(("header", "cookie", "session", "crumb")):
            text = seen.headers.get("c" if row[0] == "h" else "Cookie", "")
            return text.encode("latin-1").decode()
        return seen.target.partition("?")[2]

    return send


def test_the_style_table(send):
    assert {row: tuple(send(row, v) for v in VALUES) for row in TABLE} == TABLE


def parse(row, text, kind):
    """What a server reads, knowing the style and whether to expect a list or object."""
    place, style, explode = row.split()
    decode = unquote_plus if place == "query" else unquote
    decode = str if place == "header" or style == "cookie" else decode
    text = text[style in ("matrix", "label") :]
    if style in ("simple", "label"):
        separator = "." if (style, explode) == ("label", "1") else ","
    elif explode == "1":
        separator = {"path": ";", "query": "&", "cookie": "; "}[place]
    else:
        text = text.partition("=")[2]
        separator = {"spaceDelimited": "%20", "pipeDelimited": "%7C"}.get(style, ",")
    pieces = [text] if kind is str else text.split(separator)
    if explode == "1" and (kind is dict or style not in ("simple", "label")):
        pairs = [tuple(map(decode, piece.partition("=")[::2])) for piece in pieces]
        if kind is dict:
            return {k[2:-1] if style == "deepObject" else k: v for k, v in pairs}
        pieces = [value for _, value in pairs]
    else:
        pieces = list(map(decode, pieces))
    if kind is dict:
        return dict(zip(pieces[::2], pieces[1::2], strict=True))
    return pieces[0] if kind is str else pieces


TEXT = st.text(
    st.sampled_from(' ,.;=&|/?#%+[]"\\\r\n\t4a1é') | st.characters(), max_size=5
)
VALUE = (
    TEXT
    | st.lists(TEXT, min_size=1, max_size=3)
    | st.dictionaries(TEXT, TEXT, min_size=1, max_size=2)
)


@pytest.mark.slow
@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=120,
    suppress_health_check=list(HealthCheck),
)
@given(value=VALUE)
def test_any_value_arrives_intact_or_is_refused(send, server, value):
    assert json.loads(unquote(send("encoded", value)[2:])) == value
    for row in TABLE:
        before = len(server.requests)
        try:
            assert parse(row, send(row, value), type(value)) == value, row
        except ArgumentError as error:
            assert name_of(row) in str(error)
            assert len(server.requests) == before
            assert row not in ("query form 0", "query form 1")  # these escape all


@pytest.mark.parametrize(
    ("row", "value", "reason"),
    [
        ("header simple 0", ["a,b"], "holds ','"),
        ("header simple 1", {"a=b": "c"}, "holds '='"),
        ("header simple 0", "a\r\nX: b", "line break"),
        ("path label 1", [1.5, 2.5], "holds '.'"),
        ("path simple 0", "..", "another resource"),
        ("path simple 0", "", "another resource"),
        ("query pipeDelimited 0", ["a|b"], "holds '|'"),
        ("query deepObject 1", {"a][b": 1}, "separator"),
        ("query form 1", float("nan"), "not JSON compliant"),
        ("query form 1", "\ud800", "cannot hold"),
        ("query form 1", 1j, "a complex cannot be sent"),
        ("cookie cookie 1", "a; admin=1", "';'"),
        ("reserved", ["a,b"], "holds ','"),
        ("day", "20240101", "RFC 3339 date"),
    ],
)
def test_refusals_name_the_cause(send, server, row, value, reason):
    with pytest.raises(ArgumentError) as raised:
        send(row, value)
    assert reason in str(raised.value)
    assert not server.requests


def test_python_values_are_spelled_as_json_spells_them(send):
    moment = dt.datetime(2024, 1, 2, 3, 4, 5, tzinfo=dt.UTC)
    colour = Enum("Colour", {"RED": "red"}).RED
    values = [False, 0, 1e-7, Decimal("1.5"), moment, colour, UUID(int=0)]
    assert unquote(send("query form 0", values)) == (
        f"c=false,0,0.0000001,1.5,2024-01-02T03:04:05Z,red,{UUID(int=0)}"
    )
    assert send("day", moment.date()) == send("day", "2024-01-02") == "c=2024-01-02"


def test_empty_values(send):
    assert [send("query form 1", v) for v in (None, [], "")] == ["", "", "c="]
    assert send("query form 0", []) == "c="
    assert send("path matrix 0", "") == ";c"


@pytest.mark.parametrize(
    ("row", "value", "sent"),
    [
        ("query form 0", {}, ""),
        ("query form 1", {"a": {}, "b": [], "d": 1}, "d=1"),
        ("query deepObject 1", {}, ""),
        ("query deepObject 1", [], ""),
        ("query deepObject 1", {"a": {"b": {}}, "d": [], "e": ""}, "c[e]="),
        ("cookie form 0", {}, ""),
        ("whole", {"a": {}, "b": 1}, "b=1"),
    ],
)
def test_an_empty_object_has_no_field(send, row, value, sent):
    assert unquote(send(row, value)) == sent


def test_a_list_in_an_exploded_object_repeats_its_key(send):
    value = {"sort": ["a", "b"], "page": {"n": [1]}, "rows": [{"id": 1}]}
    sent = "sort=a&sort=b&page[n][0]=1&rows[0][id]=1"
    assert unquote(send("query form 1", value)) == sent
    assert send("path matrix 1", {"sort": ["a", "b"]}) == ";sort=a;sort=b"


def test_a_cookie_parameter_with_no_style_takes_what_a_server_set(send):
    for value in ("s%3Aa.b/c=", '"a b\\054"'):
        assert send("session", value) == f"c={value}"
    assert send("session", "5% a;b") == "c=5%25%20a%3Bb"
    assert send("cookie form 1", "s%3A") == "c=s%253A"
    assert send("crumb", "s%3A b;") == "c=s%3A%20b%3B"


def test_allow_reserved_keeps_what_cannot_end_the_value(send):
    assert send("reserved", "a/b:c%2F&#+ 5%") == "c=a/b:c%2F%26%23%2B%205%25"


def test_the_whole_query_as_one_value(send):
    assert send("whole", {"a": "x y", "b": [1, 2]}) == "a=x%20y&b=1&b=2"
    assert send("joined", {"ids": [1, 2], "to": "a/%20&"}) == "ids=1,2&to=a/%20%26"


def test_a_cookie_goes_back_as_it_came_and_replaces_a_default(server, mode):
    client = mode.client(base_url=server.url, cookies={"sid": "old", "kept": "1"})
    client.request("GET", "/", cookies={"sid": "s%3Aa=", "quoted": '"a b"'})
    assert server.last.headers["Cookie"] == 'kept=1; sid=s%3Aa=; quoted="a b"'


@pytest.mark.parametrize("cookie", ['a:b={"k":[1,2]}', "a%20b=c d\\e", "a=Ã©"])
def test_a_cookie_is_echoed_after_a_redirect_and_as_a_default(server, mode, cookie):
    headers = {"Set-Cookie": f"{cookie}; Path=/", "Location": "/next"}
    server.answer(Reply(302, headers=headers), Reply(204, headers=headers))
    client = mode.client(base_url=server.url)
    client.with_options(cookies=client.request("GET", "/").cookies).request("GET", "/")
    assert [seen.headers["Cookie"] for seen in server.requests] == [
        None,
        cookie,
        cookie,
    ]


def test_a_default_cookie_cannot_add_another(server, mode):
    client = mode.client(base_url=server.url, cookies={"a=": " b; c=d\r\n"})
    client.request("GET", "/")
    assert server.last.headers["Cookie"] == "a%3D=%20b%3B c=d%0D%0A"

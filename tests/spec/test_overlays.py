import json

import pytest

from clientsmith.diagnostics import Diagnostics, InputError
from clientsmith.spec import load
from tests.spec.support import HEADER

SPEC = HEADER + """\
paths: {}
x-a: &shared {text: one, list: [1, 2, 3], inner: {k: 1}, "200": {ok: true}}
x-b: *shared
"""
SHARED = {"text": "one", "list": [1, 2, 3], "inner": {"k": 1}, "200": {"ok": True}}


@pytest.fixture
def overlaid(tmp_path):
    def overlaid(*actions, version="1.1.0", spec=SPEC):
        (tmp_path / "api.yaml").write_text(spec)
        listed = "".join(f"  - {action}\n" for action in actions)
        overlay = tmp_path / "fix.yaml"
        overlay.write_text(f"overlay: {version}\nx-note: ours\nactions:\n{listed}")
        warnings = Diagnostics()
        document = load(str(tmp_path / "api.yaml"), warnings, overlays=[overlay])
        return document.data, list(warnings)

    return overlaid


@pytest.mark.parametrize(
    ("target", "effect", "changed"),
    [
        ("", "update: {text: two, new: null}", {"text": "two", "new": None}),
        ("", "update: {inner: {j: 2}}", {"inner": {"k": 1, "j": 2}}),
        ("", "update: {list: [4]}", {"list": [1, 2, 3, 4]}),
        (".list", "update: 4", {"list": [1, 2, 3, 4]}),
        (".list", "update: [4, 5]", {"list": [1, 2, 3, 4, 5]}),
        (".text", "update: no", {"text": "no"}),
        ("[200].ok", "update: false", {"200": {"ok": False}}),
        ("['list','list']", "update: 4", {"list": [1, 2, 3, 4]}),
        (".list[?@ < 3]", "remove: true", {"list": [3]}),
        (".list[0,-3,-1]", "remove: true", {"list": [2]}),
        (".inner.k", "remove: true, update: 5", {"inner": {}}),
        (".inner.k", "remove: false, update: 5", {"inner": {"k": 5}}),
        (".text", "copy: $.info.title", {"text": "Pets"}),
        (".list", "copy: $.x-a.list", {"list": [1, 2, 3, 1, 2, 3]}),
        (".inner", "copy: \"$['x-b']['200']\"", {"inner": {"k": 1, "ok": True}}),
    ],
)
def test_an_action_changes_its_target_only(overlaid, target, effect, changed):
    data, warnings = overlaid(f'{{target: "$.x-a{target}", {effect}}}')
    assert (data["x-a"], data["x-b"], warnings) == (SHARED | changed, SHARED, [])


def test_targets_share_nothing_with_one_another(overlaid):
    data, _ = overlaid(
        "{target: \"$['x-a','x-b']\", update: {new: {list: [1]}}}",
        "{target: $.x-a.new.list, update: 2}",
    )
    assert [data[key]["new"]["list"] for key in ("x-a", "x-b")] == [[1, 2], [1]]


def test_nested_targets_are_all_removed(overlaid):
    data, _ = overlaid("{target: $.x-a..*, remove: true}")
    assert data["x-a"] == {}


def test_a_move(overlaid):
    data, _ = overlaid(
        "{target: $, update: {x-c: {}}}",
        "{target: $.x-c, copy: $.x-a}",
        "{target: $.x-a, remove: true}",
    )
    assert (data["x-c"], "x-a" in data) == (SHARED, False)


def test_in_1_0_a_value_may_change_its_kind_and_there_is_no_copy(overlaid):
    data, _ = overlaid("{target: $.x-a, update: {text: [a]}}", version="1.0")
    assert data["x-a"]["text"] == ["a"]
    with pytest.raises(InputError, match=r"needs `overlay: 1\.1\.0`"):
        overlaid("{target: $.x-a, copy: $.x-b}", version="1.0.0")
    with pytest.raises(InputError, match=r"line 1: Overlay 2\.0 is not supported"):
        overlaid(version="2.0.0")


@pytest.mark.parametrize(
    "action", ["target: $.gone, remove: true", "target: $, copy: $.gone"]
)
def test_no_match_warns(overlaid, action):
    data, (warning,) = overlaid(f"{{{action}}}")
    assert data["x-a"] == SHARED
    assert warning.flaw.code == "overlay-no-match"
    assert warning.pointer.endswith("fix.yaml, line 4")
    assert "$.gone" in warning.message


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("target: $.x-a, udpate: {}", "did you mean 'update'"),
        ("update: {}", "needs the key 'target'"),
        ("target: '#/paths', remove: true", "starts with"),
        ("target: $.paths./pets, remove: true", "is not a JSONPath"),
        ("target: $, remove: true", "whole spec"),
        ("target: $.x-a, remove: 'yes'", "true or false"),
        ("target: $.x-a, update: text", "#/x-a is an object"),
        ("target: $.x-a, update: {list: 1}", "#/x-a/list is an array"),
        ("target: $.x-a, update: {inner: }", "an empty value"),
        ("target: $.x-a.*, update: {}", "select one kind"),
        ("target: $.x-a, copy: $.*", "must select one node"),
        ("target: $.x-a, copy: $.x-b, update: {}", "not both"),
    ],
)
def test_a_mistake_is_explained_with_its_line(overlaid, action, message):
    with pytest.raises(InputError, match=rf"fix\.yaml, line 4: .*{message}"):
        overlaid(f"{{{action}}}")


def test_it_applies_to_the_spec_as_written(overlaid):
    swagger = {"swagger": "2.0", "definitions": {"Pet": {"$ref": "#/gone"}}}
    data, _ = overlaid(
        "{target: \"$.definitions.Pet['$ref']\", remove: true}",
        "{target: $.definitions.Pet, update: {type: string}}",
        spec=json.dumps(swagger),
    )
    assert data["components"]["schemas"]["Pet"] == {"type": "string"}

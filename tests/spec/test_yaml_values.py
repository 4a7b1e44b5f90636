"""YAML gives the values that were written, or a message that names the file."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from clientsmith.diagnostics import InputError
from clientsmith.spec import yaml_values
from clientsmith.spec.parsing import parse
from clientsmith.spec.trail import Trail
from tests.support.fuzzing import SEEDED

TEXTS = st.text(max_size=8) | st.sampled_from(["<<", "null", "1e3", "0o7", "no", "- "])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | TEXTS
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=8
)
PIECES = [
    *"\n[]{}'\"|#",
    *("a: ", "  ", "- ", "? ", ": ", ", "),
    *("&x ", "*x ", "<<: ", "!!int ", "---\n", "\t", "\0", "\x85", "\ufeff", "0x"),
    *("1" * 4400, "1e999", ".nan", "~", r"\ud800", r"\U8000F600"),
]


class QuotingDumper(yaml.SafeDumper):
    """PyYAML leaves text such as 1e3 unquoted, which YAML 1.2 reads as a number."""


QuotingDumper.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, '"'),
)


def read(text):
    return parse(text.encode(), "api.yaml", Trail())


@SEEDED
@given(VALUES, st.booleans())
def test_written_values_come_back(value, is_flow):
    # The same list or mapping twice is written with an anchor and an alias.
    data = {"one": value, "two": value}
    options = {"default_flow_style": is_flow, "explicit_start": True}
    text = yaml.dump(data, Dumper=QuotingDumper, sort_keys=False, **options)
    assert json.dumps(read(text)) == json.dumps(data)


@SEEDED
@given(st.lists(st.sampled_from(PIECES), max_size=10))
def test_any_text_gives_json_data_or_a_message(pieces):
    try:
        data = read("a: " + "".join(pieces))
    except InputError as error:
        assert str(error).startswith("api.yaml")
    else:
        assert json.loads(json.dumps(data, allow_nan=False).encode()) == data


@pytest.mark.parametrize("text", ["true", "null", "1.10", "0x1F"])
def test_an_alias_as_a_key_keeps_its_spelling(text):
    assert read(f"a: &x {text}\nb: {{*x : 1}}")["b"] == {text: 1}


def test_a_hexadecimal_number_that_could_not_be_written_again_is_refused():
    with pytest.raises(InputError, match="line 2, column 4: a number is too long"):
        read("a: 1\nb: 0x" + "f" * 4000)


@pytest.mark.parametrize("loader", [yaml_values.LOADER, yaml.SafeLoader])
@pytest.mark.parametrize("escape", [r"\U00110000", r"\U8000F600"])
def test_an_escape_beyond_unicode_is_named(monkeypatch, loader, escape):
    monkeypatch.setattr(yaml_values, "LOADER", loader)
    with pytest.raises(InputError, match="escape"):
        read(f'a: "{escape}"')

import re
from pathlib import Path

import clientsmith
from tests.models.support import INTEGER, obj, with_schemas
from tests.support.clients import cli, write_spec

MONEY = with_schemas(Box=obj(**{name: {"type": "money"} for name in "abcde"}))


def test_warnings_are_grouped_by_code(generate):
    said = generate(MONEY).stderr
    assert said.count("[schema-untyped] (5)") == said.count("Give the schema a") == 1
    assert "#/components/schemas/Box/properties/a:" in said
    assert "properties/e:" not in said
    assert "properties/e:" in generate(MONEY, "--verbose").stderr


def test_strict_fails_on_a_warning_and_writes_nothing(tmp_path):
    out = tmp_path / "client"
    result = cli("generate", write_spec(tmp_path, MONEY), "--out", out, "--strict")
    assert result.exit_code == 1
    assert "[schema-untyped]" in result.stderr
    assert not out.exists()


def test_only_strict_runs_the_full_check(generate, tmp_path):
    spec = with_schemas(Size=INTEGER | {"default": "large"})
    assert "warning" not in generate(spec).stderr
    out = tmp_path / "client"
    result = cli("generate", write_spec(tmp_path, spec), "--out", out, "--strict")
    assert result.exit_code == 1
    assert "[invalid-spec]" in result.stderr


def test_the_manual_lists_every_code_and_no_other():
    sources = Path(clientsmith.__file__).parent.rglob("*.py")
    text = "".join(path.read_text("utf-8") for path in sources)
    manual = (Path(__file__).parents[2] / "docs" / "warnings.md").read_text("utf-8")
    codes = re.findall(r'\bFlaw\(\s*"([^"]+)"', text)
    assert sorted(re.findall(r"^\| `([^`]+)` \|", manual, re.M)) == sorted(set(codes))

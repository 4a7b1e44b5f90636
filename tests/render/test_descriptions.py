"""HTML in descriptions becomes Markdown, and other text stays as it is."""

import inspect
import subprocess
import sys

import pytest

from clientsmith.render.guide import prose
from clientsmith.render.html import to_markdown
from clientsmith.render.python import docstring
from tests.render.support import folder_of
from tests.support.clients import write_spec

CONVERTED = [
    ("<p>One.</p>", "One."),
    ("<p>One.</p>\n\n<p>Two &amp; <em>three</em>.</p>", "One.\n\nTwo & *three*."),
    ("<p> <code>a</code>.</p> <p>b </p>", "`a`.\n\nb"),
    ("One<p>Two<p>Three", "One\n\nTwo\n\nThree"),
    ("<p>Set <code>a_b</code> or *c_d*.</p>", "Set `a_b` or *c_d*."),
    ("<ul><li>a<li>b</ul>", "- a\n- b"),
    ("One of <ul><li><p>a</p></li> <li><p>b</p></li>", "One of\n\n- a\n- b"),
    ('<a href="/x?a=1&copy=2">x</a>?b&reg=1', "[x](/x?a=1&copy=2)?b&reg=1"),
    ('<code><a href="https://a.test">x</a></code>', "[`x`](https://a.test)"),
    ("<p>a</p> <note> <p>b</p> </note>", "a\n\nb"),
    ("a<br>b<br/><br/>\n    c", "a  \nb\n\nc"),
    ("2<sup>10</sup>", "2^10"),
    ("<pre>a\n\n\n  b `</pre>", "```\na\n\n\n  b `\n```"),
    ("<p>A List<String> at <id>, if a < b.</p>", "A List<String> at <id>, if a < b."),
    ("<b>Put</b> <code> or <table> there.", "**Put** <code> or <table> there."),
    ("<b>a</b> `<b>x</b> &amp;`", "**a** `<b>x</b> &amp;`"),
    ("<i>a</i>\n\n- b\n    - c\n\n# d", "*a*\n\n- b\n    - c\n\n# d"),
    ("<i>a</i>\n```\n<p>b</p>\n\n\n  c\n```", "*a*\n```\n<p>b</p>\n\n\n  c\n```"),
    ("| a |\n| - |\n| <b>b</b><br>c |", "| a |\n| - |\n| **b**<br>c |"),
    ("<table><tr><th>a|b</table>", "| a\\|b |\n| --- |"),
    (
        "<table><tr><th>a<th>b<tr><td>1<td>2</table>",
        "| a | b |\n| --- | --- |\n| 1 | 2 |",
    ),
]
UNCHANGED = [
    "# A\n\n* b_c  \n    * `<p>d</p>`\n\n<https://a.test> &amp; <me@a.test>",
    "Use <token>, Map<K, List<P>> and /files/<p>/x, where a < b and c > d.",
    "Returns <note><to>Ann</to></note>.",
    "Matches are wrapped in <strong></strong>.",
    'It starts with "<em>" and ends with "</em>".',
    "Each newline becomes a <br/> tag.",
    "Such as:\n\n    <p>Hello</p>\n",
    "~~~html\n<b>a</b>\n~~~",
    "<div>" * 2000 + "a" + "</div>" * 2000,
]
SPEC = """
    info: {title: T, version: '1', description: <p>The <b>API</b>.</p>}
    servers: [{url: 'https://a.test', description: <b>Live</b>}]
    tags: [{name: pets, description: <p>The <b>group</b>.</p>}]
    paths:
      /pets:
        post:
          operationId: add
          tags: [pets]
          summary: <b>Adds</b>
          description: <p>The <b>call</b>.</p>
          parameters:
          - {name: q, in: query, description: <p>Words.</p>, schema: {default: 3}}
          requestBody:
            description: <p>The <b>body</b>.</p>
            content: {application/json: {schema: {$ref: '#/components/schemas/Pet'}}}
          responses: {}
    components:
      schemas:
        Pet:
          description: <p>The <b>model</b>.</p>
          properties: {name: {description: <p>The <b>field</b>.</p>}, age: {description: <p/>}}
"""


@pytest.mark.parametrize(("text", "expected"), CONVERTED)
def test_html_becomes_markdown(text, expected):
    assert to_markdown(text) == expected


@pytest.mark.parametrize("text", UNCHANGED, ids=range(len(UNCHANGED)))
def test_other_text_is_not_changed(text):
    assert to_markdown(text) == text


def test_every_description_of_a_client_is_converted(generate):
    package = generate(SPEC)
    with package.Client(server="<b>Live</b>") as client:
        assert "q: Words. Default: 3." in inspect.getdoc(client.pets.add)
    assert inspect.getdoc(package.models.Pet) == "The **model**."
    paths = [p for p in folder_of(package).rglob("*") if p.suffix in (".py", ".md")]
    whole = "".join(path.read_text("utf-8") for path in paths)
    assert (whole.count("<p"), whole.count("<b>")) == (0, 1)
    for word in ("API", "group", "Adds", "call", "body", "field", "Live"):
        assert f"**{word}**" in whole


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Title\n\nOne\ntwo.\n\nThree.", "One two."),
        ("a | <b> `c | <d>` `e", r"a \| \<b> `c \| <d>` \`e"),
        ("[a](/docs) [b](https://a.test)", "a [b](https://a.test)"),
    ],
)
def test_a_description_fits_in_a_table(text, expected):
    assert prose(text) == expected


@pytest.mark.parametrize("bullet", ["- ", "*  ", "12.   ", "1) "])
def test_a_docstring_keeps_a_bullet_with_its_item(bullet):
    link = f"[a](https://a.test/{'b' * 90})"
    assert f"\n{bullet}{link}\n" in docstring(f"See:\n\n{bullet}{link} c")


@pytest.mark.slow
def test_an_unchanged_run_does_not_import_the_converter(tmp_path):
    spec = write_spec(tmp_path, SPEC)
    command = [sys.executable, "-X", "importtime", "-m", "clientsmith", "generate"]
    command += [spec, "--out", tmp_path / "pets", "--runtime", "clientsmith_runtime"]
    runs = [subprocess.run(command, capture_output=True, check=True) for _ in range(2)]
    assert [b"markdownify" in run.stderr for run in runs] == [True, False]

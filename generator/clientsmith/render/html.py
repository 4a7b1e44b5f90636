"""The HTML in a description, as Markdown.

A description is Markdown that may hold HTML, and `<name>` in it is more often a
placeholder than a tag. So the real tags are found here, and markdownify gets everything
else in a form that it leaves as it is.
"""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

_INLINE = """
    a b code del em font i kbd nobr s samp small span strong sub sup tt u
    """.split()  # noqa: SIM905
_BLOCKS = """
    blockquote caption center dd details div dl dt h1 h2 h3 h4 h5 h6 li ol p para pre
    section summary table tbody td tfoot th thead tr ul
    """.split()  # noqa: SIM905
# These are markup among HTML paragraphs. Elsewhere they may be an example of XML.
_ADMONITIONS = ("fullname", "important", "note")
# The tags whose end may be left out, and the open ones that each ends.
_ENDS = {
    "li": ("li",),
    "dd": ("dd", "dt"),
    "dt": ("dd", "dt"),
    "td": ("td", "th"),
    "th": ("td", "th"),
    "tr": ("td", "th", "tr"),
}
# markdownify would run the text of these into the text around it.
_STAND_INS = {
    **dict.fromkeys((*_ADMONITIONS, "center", "details", "para", "summary"), "div"),
    "tt": "code",
}
_SCRIPT_MARKS = {"sup": "^", "sub": "_"}
_MAY_HAVE_TAG = re.compile(r"</|<(?:br|hr|img|li|p)\b", re.IGNORECASE)
_PLAIN_PARAGRAPHS = re.compile(
    r"(?:<p>(?:[^<&`\r\n]++|<code>[^<&`\s]++</code>)*+</p>\s*+)++"
)
_LINK_IN_CODE = re.compile(r"<code>\s*(<a href[^<>]*>)([^<>]*)</a>\s*</code>")
_TOKEN = re.compile(
    r"""
      (?P<fence>^[ \t>]*(?P<marks>`{3,}(?=[^`\n]*$)|~{3,})(?s:.*?)(?:(?P=marks)|\Z))
    | (?P<indented>(?<=\n\n)(?:(?:[ ]{4}|\t).*\n?)+)
    | (?P<span>(?<!`)(?P<ticks>`+)(?!`)(?:(?!\n\n)(?s:.))+?(?<!`)(?P=ticks)(?!`))
    | (?P<escape>\\[`<](?!/))
    | <(?P<end>/?)(?P<name>[A-Za-z][A-Za-z0-9]*)(?P<rest>\s[^<>=]*=[^<>]*|\s*/?)>
    """,
    re.MULTILINE | re.VERBOSE,
)
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
# Unicode sets these aside for a program's own use. Each hides white space.
_SPACE, _TAB, _NEWLINE, _NOTHING = "\ufdd0\ufdd1\ufdd2\ufdd3"
_HIDE = str.maketrans(
    {" ": _SPACE, "\t": _TAB, "\n": _NEWLINE, "<": "&lt;", "&": "&amp;"}
)
_SHOW = str.maketrans({_SPACE: " ", _TAB: "\t", _NEWLINE: "\n"})


@dataclass
class _Piece:
    """A tag, or Markdown's code, and where it stands in the text."""

    start: int
    stop: int
    name: str = ""
    is_end: bool = False
    html: str | None = None
    """What markdownify gets for it. None stands for a tag that is only text."""


@lru_cache(maxsize=4096)
def to_markdown(text: str) -> str:
    """Return `text` with its HTML as Markdown. Text that has none is not changed."""
    if not _MAY_HAVE_TAG.search(text) or re.search(f"[{_SPACE}-{_NOTHING}]", text):
        return text
    # Most HTML descriptions are this plain, and parsing each of them takes long.
    if _PLAIN_PARAGRAPHS.fullmatch(text):
        paragraphs = re.split("</?p>", re.sub("</?code>", "`", text))
        return "\n\n".join(filter(None, map(str.strip, paragraphs)))
    source = _LINK_IN_CODE.sub(r"\1<code>\2</code></a>", text.replace("\r\n", "\n"))
    pieces = [piece for piece in _pieces(source) if piece.html is not None]
    if not any(piece.name for piece in pieces):
        return text
    try:
        result: str = _converter().convert(_shielded(source, pieces))
    except RecursionError:
        return text
    result = re.sub(rf"\n(?:[ {_NOTHING}]*\n)+", "\n\n", result)
    result = re.sub(r"(?<! ) +\n\n", "\n\n", result).replace(_NOTHING, "")
    return result.strip().translate(_SHOW)


@cache
def _converter() -> Any:
    import markdownify  # slow to import, and most specs have no HTML

    # What looks like Markdown between the tags is Markdown, so nothing is escaped.
    return markdownify.MarkdownConverter(
        heading_style="atx",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )


def _pieces(text: str) -> list[_Piece]:
    """Return the code and the tags, with `html` set for the tags that are markup."""
    known = {*_INLINE, *_BLOCKS, "br", "hr", "img"}
    known.update(_ADMONITIONS if "<p>" in text else ())
    pieces: list[_Piece] = []
    opened: list[tuple[_Piece, str]] = []
    position = 0
    while token := _TOKEN.search(text, position):
        position, name = token.end(), (token["name"] or "").lower()
        piece = _Piece(*token.span(), name, bool(token["end"]))
        if not name:
            inside = {each.name for each, _ in opened if f"</{each.name}>" in text}
            if _is_only_text(token, inside):
                position = token.start() + 1
                continue
            piece.html = token[0].translate(_HIDE)
        elif (
            name not in known
            or (name not in _INLINE and _is_in_table(token))
            or ("<p>" not in text and _is_mentioned(token))
        ):
            continue
        else:
            _match(piece, token, opened)
        pieces.append(piece)
    return pieces


def _is_only_text(code: re.Match[str], inside: set[str]) -> bool:
    """Return whether what looks like Markdown's code is none, inside these elements."""
    leaves_paragraph = "p" in inside and "</p>" in code[0].partition("<p>")[0]
    is_layout = bool(inside and code["indented"])
    return bool(inside & {"code", "pre"}) or is_layout or leaves_paragraph


def _is_in_table(tag: re.Match[str]) -> bool:
    """Return whether a tag is in a row of a Markdown table, which must stay one line."""
    text = tag.string
    return text.startswith("|", text.rfind("\n", 0, tag.start()) + 1)


def _is_mentioned(tag: re.Match[str]) -> bool:
    """Return whether prose speaks of a tag: in quotes, as "a tag", or as an empty pair."""
    before, after = tag.string[: tag.start()], tag.string[tag.end() :]
    name = tag["name"]
    is_quoted = before[-1:] in ("'", '"') and after[:1] == before[-1:]
    is_empty = after.startswith(f"</{name}>") and name in _INLINE and not tag["rest"]
    return is_quoted or is_empty or bool(re.match(r" (tags?|elements?)\b", after))


def _match(piece: _Piece, tag: re.Match[str], opened: list[tuple[_Piece, str]]) -> None:
    """Decide on a tag, and on the open one that it ends. Most count only as a pair."""
    name = piece.name
    stand_in = _STAND_INS.get(name, name)
    html = f"<{stand_in}{_BARE_AMPERSAND.sub('&amp;', tag['rest'])}>"
    # The P of `List<P>` and the p of `/files/<p>` are placeholders.
    before = tag.string[tag.start() - 1 : tag.start()]
    is_placeholder = before == "/" or (before.isalnum() and tag["name"] == "P")
    if name in ("br", "hr") or (name == "img" and "src" in tag["rest"]):
        piece.html = html
    elif name == "p" and (piece.is_end or not is_placeholder):
        is_paired = "</p>" in tag.string.lower() and not tag["rest"].endswith("/")
        piece.html = f"<{tag['end']}p>" if is_paired else "<br><br>"
        if piece.is_end:
            opened[:] = [each for each in opened if each[0].name != "p"]
        elif is_paired:
            opened.append((piece, html))
    elif not piece.is_end:
        if name in _ENDS and (name == "li" or opened):
            ended = ""
            while opened and opened[-1][0].name in _ENDS[name]:
                ended += f"</{opened.pop()[0].name}>"
            piece.html = ended + html
            if name == "li" and opened and opened[-1][0].name in ("ol", "ul"):
                opened[-1][0].html = opened[-1][1]
        opened.append((piece, html))
    elif any(each.name == name for each, _ in opened):
        while (last := opened.pop())[0].name != name:
            pass
        first, html = last
        first.html = first.html or _SCRIPT_MARKS.get(name, html)
        piece.html = "" if name in _SCRIPT_MARKS else f"</{stand_in}>"
    elif name in ("li", "ol", "ul") and "<li" in tag.string:
        piece.html = ""


def _shielded(text: str, pieces: list[_Piece]) -> str:
    """Return HTML in which only `pieces` are markup."""
    parts: list[str] = []
    inside: list[str] = []
    position = 0
    for piece in pieces:
        parts += [_plain(text[position : piece.start], inside), piece.html or ""]
        position = piece.stop
        if piece.is_end and piece.name in inside:
            del inside[len(inside) - 1 - inside[::-1].index(piece.name) :]
        elif not piece.is_end and piece.name in _BLOCKS and piece.html != "<br><br>":
            inside.append(piece.name)
    return "".join([*parts, _plain(text[position:], inside)])


def _plain(text: str, inside: list[str]) -> str:
    """Return the text between two tags, with the white space hidden that has meaning."""
    text = _BARE_AMPERSAND.sub("&amp;", text).replace("<", "&lt;")
    if "pre" in inside:
        return re.sub(r"\n(?=[ \t]*\n)", _NEWLINE, text)
    if inside and not text.strip():
        return text
    if "td" in inside or "th" in inside:
        text = text.replace("|", "\\|")
    if {"details", "div"}.issuperset(inside):
        # Markdown's nested lists and hard breaks are made of spaces.
        margins = r"(?s)(?<=.\n)[ \t]+(?=\S)|(?<=\n) +(?=[-*+\d])|(?<=\S)  +(?=\n.)"
        text = re.sub(margins, lambda found: found[0].translate(_HIDE), text)
    return re.sub(r"\n[ \t]*(?=\n)", f"\n{_NOTHING}", text)

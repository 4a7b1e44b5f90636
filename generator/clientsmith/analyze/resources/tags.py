"""The groups that a spec's tags name."""

import re
from collections import Counter
from collections.abc import Sequence

from clientsmith.analyze.resources.routes import Route
from clientsmith.analyze.resources.vocabulary import ARTICLES, Words, is_version, split

Group = tuple[Words, ...]
_LAST_WORDS = frozenset(
    {"api", "apis", "controller", "endpoints", "operations", "rest"}
)
_SAYS_NOTHING = _LAST_WORDS - {"operations", "apis"} | {"default", "calls"}
# A generator's tag, such as Api20100401Message or ChatV2Channel, is a class's name.
# One with a placeholder is a path.
_GENERATED = re.compile(r"([A-Z][A-Za-z]*V\d+|Api\d{8})[A-Z][A-Za-z\d]*")


def first_tag(route: Route) -> str:
    """Return the tag that an operation is grouped by, or "" if it has none."""
    return next((tag for tag in route.spec.get("tags", ()) if tag.strip()), "")


def tag_groups(routes: Sequence[Route]) -> dict[str, Group]:
    """Return the group for each tag; an empty one where the tag says nothing."""
    tags = dict.fromkeys(map(first_tag, routes))
    plain = {tag: _group(tag, is_whole=False) for tag in tags}
    whole = {tag: _group(tag, is_whole=True) for tag in tags}
    # A version or a remark stays where it tells tags apart, as in batch_v1 and batch_v2.
    rivals = Counter({whole[tag]: plain[tag] for tag in tags}.values())
    return {
        tag: whole[tag] if plain[tag] and rivals[plain[tag]] > 1 else plain[tag]
        for tag in tags
    }


def _group(tag: str, *, is_whole: bool) -> Group:
    if _GENERATED.fullmatch(tag) or "{" in tag:
        return ()
    levels = []
    tag = tag.removesuffix(".json")
    if not is_whole:  # a remark, as in "Orders (beta)" or "Orders: find and change"
        tag = re.sub(r"(?<=\w)\s*(\(.*|:\s.*)", "", tag)
    for text in re.split(r"\\|\s[>-]\s|::" if " " in tag else r"[\\/]|::", tag):
        if not is_whole:
            text = re.sub(r"(?i)\bv\d+(\.\d+)+|^\d+[.)]\s", " ", text)
        words = tuple(w for w in split(text) if is_whole or not is_version(w))
        while words[1:] and words[-1] in _LAST_WORDS:
            words = words[:-1]
        if words[1:] and words[0] in ARTICLES:
            words = words[1:]
        if words and (words == ("calls",) or not _SAYS_NOTHING.issuperset(words)):
            levels.append(words)
    return tuple(levels)

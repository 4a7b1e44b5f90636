"""Random XML documents."""

import random
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from clientsmith_runtime.schema.model_shapes import ANY_SHAPE, object_shape
from clientsmith_runtime.wire import xml
from tests.runtime.wire.test_xml import SPEC
from tests.support.fuzzing import seeds

SEEDS = seeds(300)
NAMES = ["id", "Title", "title", "price", "tags", "tag", "code", "codes", "author"]
NAMES += ["authors", "role", "counts", "part", "words", "new", "e:new", "e:id", "ชื่อ"]
DECLARATIONS = 'xmlns:e="urn:e" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
NOISE = [b"<", b">", b"&", b'"', b"\xff", b"\0", b"&e;", b"&#0;", b"<!--", b"]]>", b":"]
PROLOGS = [
    "",
    '<!DOCTYPE book SYSTEM "book.dtd">',
    '<?xml version="1.0" encoding="utf-8"?>',
    '<?xml version="1.0" encoding="shift_jis"?>',
]
TOKEN = re.compile(r"v\d+v")


@pytest.fixture(scope="module")
def shapes(generate):
    return [ANY_SHAPE, object_shape(generate(SPEC).models.Book)]


def draw_token(rng):
    """Return a text that occurs nowhere else, so that it can be looked for."""
    return f"v{rng.getrandbits(60)}v"


def draw_content(rng, depth=0):
    parts = []
    for name in rng.choices(NAMES, k=rng.randrange(4) if depth < 3 else 0):
        keys = rng.sample(NAMES, rng.choice([0, 0, 0, 1, 2]))
        attributes = "".join(f' {key}="{draw_token(rng)}"' for key in keys)
        attributes += ' xsi:nil="true"' if rng.random() < 0.1 else ""
        parts.append(f"<{name}{attributes}>{draw_content(rng, depth + 1)}</{name}>")
    if rng.random() < (0.15 if parts else 0.8):
        form = rng.choice(["{}", " {}\n", "<![CDATA[{}<]]>", "{}&amp;", "<!--a-->{}"])
        parts.insert(rng.randint(0, len(parts)), form.format(draw_token(rng)))
    return "".join(parts)


def draw_document(rng):
    return f"<book {DECLARATIONS}>{draw_content(rng)}</book>"


def tokens_in(value):
    return Counter(TOKEN.findall(str(value)))


def values_in(element):
    return f"{element.text} {element.tail} {list(element.attrib.values())}"


def test_every_value_is_read_once_and_sent_back_once(shapes):
    for seed in SEEDS:
        document = draw_document(rng := random.Random(seed))
        shape = rng.choice(shapes)
        data = xml.read(document.encode(), shape)
        assert tokens_in(data) == tokens_in(document), (seed, document)
        written = xml.write(data, shape, None, "utf-8")
        assert tokens_in(written) == tokens_in(document), (seed, document)
        assert ElementTree.fromstring(written) is not None, (seed, document)


def test_a_damaged_document_is_refused_or_keeps_its_values(shapes):
    for seed in SEEDS:
        rng = random.Random(seed)
        body = bytearray((rng.choice(PROLOGS) + draw_document(rng)).encode())
        at = rng.randint(0, len(body))
        body[at : at + rng.randrange(3)] = rng.choice(NOISE)
        try:
            data = xml.read(bytes(body), rng.choice(shapes))
            # ElementTree also refuses an undeclared prefix, which leaves nothing to compare.
            root = ElementTree.fromstring(bytes(body))
        except (ValueError, LookupError, ElementTree.ParseError):
            continue
        expected = "".join(map(values_in, root.iter()))
        assert tokens_in(expected) <= tokens_in(data), (seed, body)

from xml.etree.ElementTree import canonicalize

import pytest

from clientsmith_runtime import ArgumentError, DecodeError, DriftError
from tests.support.server import Reply

SPEC = """
paths:
  /book:
    put:
      operationId: book
      tags: [t]
      requestBody: {content: &book {application/xml: {schema: {$ref: '#/components/schemas/Book'}}}}
      responses: {'200': {description: '', content: *book}}
  /authors:
    put:
      operationId: authors
      tags: [t]
      requestBody:
        content: &authors
          application/xml:
            schema: {type: array, xml: {name: all}, items: {$ref: '#/components/schemas/Author'}}
      responses: {'200': {description: '', content: *authors}}
  /order:
    put:
      operationId: order
      tags: [t]
      requestBody: {content: &order {application/xml: {schema: {$ref: '#/components/schemas/Order'}}}}
      responses: {'200': {description: '', content: *order}}
components:
  schemas:
    Order:
      type: object
      properties:
        billing: {$ref: '#/components/schemas/Address'}
        shipping: {$ref: '#/components/schemas/Address'}
        note: {type: string}
        memo: {type: string, xml: {name: note, prefix: m, namespace: 'urn:m'}}
        buyer: {$ref: '#/components/schemas/Author'}
    Address: {type: object, xml: {name: address}, properties: {city: {type: string}}}
    Book:
      type: object
      xml: {name: book, namespace: 'urn:b', prefix: b}
      properties:
        id: {type: integer, xml: {attribute: true}}
        lang: {type: string, xml: {attribute: true, namespace: 'urn:l', prefix: l}}
        title: {type: string, xml: {name: Title}}
        price: {type: [number, 'null']}
        sold: {type: boolean}
        day: {type: string, format: date}
        tags: {type: array, xml: {wrapped: true}, items: {type: string, xml: {name: tag}}}
        codes: {type: array, items: {type: string, xml: {name: code}}}
        authors: {type: array, items: {$ref: '#/components/schemas/Author'}}
        counts: {type: object, additionalProperties: {type: integer}}
        part: &part {oneOf: [{$ref: '#/components/schemas/Page'}, {$ref: '#/components/schemas/Plate'}]}
    Author:
      type: object
      xml: {name: author}
      properties:
        role: {type: string, xml: {attribute: true}}
        name: {type: string, xml: {x-text: true}}
    Page: {type: object, properties: {words: {type: integer}, part: *part}}
    Plate: {type: object, properties: {colour: {type: boolean}, part: *part}}
"""
NIL = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"'


@pytest.fixture(scope="module")
def package(generate):
    return generate(SPEC)


@pytest.fixture
def client(package, server, mode):
    return mode.client(package, base_url=server.url, validation="strict")


def xml(text):
    return Reply(200, text.encode(), {"Content-Type": "application/xml"})


def book(inside, attributes=""):
    return f'<b:book xmlns:b="urn:b" {attributes}>{inside}</b:book>'


def sent(server):
    return canonicalize(server.last.body.decode())


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (
            {"id": 7, "lang": "a\n<"},
            book("", 'id="7" xmlns:l="urn:l" l:lang="a&#10;&lt;"'),
        ),
        ({"title": " 007 &\r"}, book("<Title> 007 &amp;&#13;</Title>")),
        ({"title": "", "price": None}, book(f"<Title/><price {NIL}/>")),
        ({"price": 1.5, "sold": False}, book("<price>1.5</price><sold>false</sold>")),
        ({"day": "2024-01-02"}, book("<day>2024-01-02</day>")),
        ({"tags": []}, book("<tags/>")),
        ({"tags": ["1"]}, book("<tags><tag>1</tag></tags>")),
        ({"codes": ["1"]}, book("<code>1</code>")),
        ({"codes": ["1", "2"]}, book("<code>1</code><code>2</code>")),
        (
            {"authors": [{"role": "r", "name": "A"}]},
            book('<author role="r">A</author>'),
        ),
        ({"counts": {"a": 1}}, book("<counts><a>1</a></counts>")),
        ({"counts": {}, "part": {}}, book("<counts/><part/>")),
        ({"part": {"colour": True}}, book("<part><colour>true</colour></part>")),
    ],
)
def test_both_ways(client, server, data, text):
    server.answer(xml(text))
    assert client.t.book(body=data).to_dict() == data
    assert sent(server) == canonicalize(text)


def test_a_list_of_one_at_the_root(client, server):
    text = "<all><author>A</author></all>"
    server.answer(xml(text))
    assert [author.name for author in client.t.authors(body=[{"name": "A"}])] == ["A"]
    assert sent(server) == text


@pytest.mark.parametrize(
    ("inside", "attributes"),
    [
        ('<new a="1"><x>1</x><x>2</x></new>', 'since="2020"'),
        ('<price currency="EUR">5</price>', ""),
        (f'<new why="unknown" {NIL}/>', ""),
        ('<codes size="1"><code>a</code></codes>', ""),
        ("<ชื่อ>a</ชื่อ>", ""),
        ('<tags size="1"><total>9</total><tag>a</tag></tags>', ""),
        ("<Title>a</Title><e:Title>b</e:Title>", 'xmlns:e="urn:e" e:id="x" id="1"'),
        ('<Title>a</Title><title>b</title><new xmlns="urn:n">c</new>', ""),
    ],
)
def test_what_is_undeclared_is_sent_back(client, server, inside, attributes):
    server.answer(xml(book(inside, attributes)))
    client.t.book(body=client.t.book())
    assert sent(server) == canonicalize(book(inside, attributes))


def test_as_servers_really_write_it(client, server):
    server.answer(xml("""<!DOCTYPE book SYSTEM "book.dtd">
        <book xmlns="urn:b" xmlns:z="urn:b">
          <!-- a comment -->
          <z:Title><![CDATA[<a>]]></z:Title>
          <price currency="EUR"> 5 </price>
          <codes> <code>1</code> </codes>
          <authors><author>A</author></authors>
        </book>"""))
    assert client.t.book().to_dict() == {
        "title": "<a>",
        "price": 5,
        "price/@currency": "EUR",
        "codes": ["1"],
        "authors": [{"name": "A"}],
    }


def test_drift_is_kept_and_sent_back(client, server):
    text = book('<price>free</price><code lang="x">1</code>')
    server.answer(xml(text))
    drifts = []
    client = client.with_options(validation="lenient", on_drift=drifts.append)
    client.t.book(body=client.t.book())
    assert [drift.path for drift in drifts] == ["$.price", "$.codes[0]"]
    assert sent(server) == canonicalize(text)


def test_nested_unions_are_read_once(client, server):
    server.answer(xml(book("<part><words>1</words>" * 40 + "</part>" * 40)))
    assert str(client.t.book().to_dict()).count("'words': 1") == 40


@pytest.mark.parametrize(
    "text",
    [
        '<!DOCTYPE a [<!ENTITY e "text">]><a><Title>&e;</Title></a>',
        '<!DOCTYPE a [<!ENTITY e SYSTEM "absent.txt">]><a><Title>&e;</Title></a>',
        '<!DOCTYPE a SYSTEM "a.dtd"><a><Title>&e;</Title></a>',
        '<!DOCTYPE a SYSTEM "a.dtd"><a id="1&e;2"/>',
        "<html><body>Log in</body></html>",
        "<a>" * 5000 + "</a>" * 5000,
    ],
    ids=lambda text: text[:30],
)
def test_entities_pages_and_endless_nesting_are_errors(client, server, text):
    server.answer(xml(text))
    with pytest.raises(DecodeError):
        client.t.book()


@pytest.mark.parametrize(
    "data", [{"title": "\x00"}, {"counts": {"a><b": 1}}, {"counts": {"m²": 1}}]
)
def test_what_xml_cannot_hold_is_refused(client, data):
    with pytest.raises(ArgumentError, match="XML"):
        client.t.book(body=data)


def test_without_a_spec(client, server):
    server.answer(xml('<a k="v"><b>1</b><b>2</b><c/></a>'))
    assert client.request("GET", "/").data == {"@k": "v", "b": ["1", "2"], "c": ""}


def test_none_for_an_unwrapped_list_is_no_item(client, server):
    server.answer(xml(book("")))
    client.t.book(body={"codes": None})
    assert sent(server) == canonicalize(book(""))


def test_properties_of_one_class_are_told_apart(client, server):
    data = {"billing": {"city": "A"}, "shipping": {"city": "B"}}
    text = "<billing><city>A</city></billing><shipping><city>B</city></shipping>"
    server.answer(xml(f"<Order>{text}</Order>"))
    assert client.t.order(body=data).to_dict() == data
    assert sent(server) == f"<Order>{text}</Order>"


@pytest.mark.parametrize("name", ["author", "buyer"])
def test_an_object_is_read_by_its_class_or_its_property(client, server, name):
    server.answer(xml(f"<Order><{name}>A</{name}></Order>"))
    assert client.t.order().to_dict() == {"buyer": {"name": "A"}}


def test_a_lone_item_at_the_root_is_a_list(client, server):
    server.answer(xml('<author role="r">A</author>'), xml("<author>B</author>"))
    assert [a.to_dict() for a in client.t.authors()] == [{"role": "r", "name": "A"}]
    assert [a.to_dict() for a in client.t.authors()] == [{"name": "B"}]


def test_text_in_place_of_an_object_is_drift(client, server):
    server.answer(xml("<error>Denied</error>"))
    with pytest.raises(DriftError, match="expected an object"):
        client.t.order()


@pytest.mark.parametrize(
    ("text", "day"), [("\n 2024-01-02\n", "2024-01-02"), ("", None)]
)
def test_space_around_a_date_is_layout(client, server, text, day):
    server.answer(xml(book(f"<day>{text}</day>")))
    assert client.t.book().to_dict() == {"day": day}


def test_a_prefix_tells_properties_of_one_name_apart(client, server):
    server.answer(xml('<Order xmlns:m="urn:m"><m:note>a</m:note></Order>'))
    assert client.t.order().to_dict() == {"memo": "a"}


@pytest.mark.parametrize(
    ("inside", "data"),
    [
        (f"<Title {NIL}>a</Title>", {"title": "a"}),
        ('<tags n="1"/><tags>a</tags>', {"tags": [{"@n": "1"}, "a"]}),
    ],
)
def test_a_document_at_odds_with_itself_keeps_its_values(client, server, inside, data):
    server.answer(xml(book(inside)))
    client = client.with_options(validation="lenient", on_drift=lambda _: None)
    assert client.t.book().to_dict() == data

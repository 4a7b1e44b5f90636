"""The files that `--each` reads, and how their fields become parameters and URLs."""

import gzip
import subprocess
import sys

import pytest

from clientsmith.extract import Each, Job, call
from clientsmith_runtime import Client
from tests.extract.support import column, lines, paged, write_lines
from tests.support.clients import cli
from tests.support.server import reply

ONE_BY_ONE = ["--concurrency", 1]
TABLE = b"ownerId,code\n1,007\n2,\n"


def targets(server):
    return [seen.target for seen in server.requests]


def test_bindings_are_shown_and_optional_ones_warned_of(run, server, tmp_path):
    records = [{"ownerId": 1, "code": None, "name": "x"}, {"ownerId": 2, "kind": "cat"}]
    write_lines(tmp_path / "in.jsonl", records)
    command = ["call", "pets.list_pets", "--each", "in.jsonl", "--dry-run"]
    shown, first, second = run(*command).stderr.splitlines()
    assert shown == (
        "2 records of in.jsonl: ownerId (query) from ownerId, kind (query) from kind"
    )
    assert "--field owner_id=ownerId" in first
    assert second.startswith("warning: the records' field kind fills the optional")
    named = run(*command, "--field", "owner_id=ownerId")
    assert named.stderr == "2 records of in.jsonl: ownerId (query) from ownerId\n"
    assert "kind" not in named.stdout


def test_a_required_binding_is_no_warning(run, tmp_path):
    write_lines(tmp_path / "in.jsonl", [{"petId": 1}])
    said = run("call", "pets.get_pet", "--each", "in.jsonl", "--dry-run").stderr
    assert said == "1 record of in.jsonl: petId (path) from petId\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", TABLE),
        ("in.txt", TABLE),
        ("in.CSV", b'\xef\xbb\xbf\r\n"ownerId";"code"\r\n1;"007"\r\n;\r\n2;""'),
        ("in.csv", b'ownerId, code, note,\r1, "007", "a,\nb",\r2, , c,'),
        ("in.csv", b"sep=;\r\n" + TABLE.replace(b",", b";")),
        ("in.csv", b",ownerId,code\n0,1.0,007\n1,2.0,\n"),
        ("in.tsv", TABLE.replace(b",", b"\t")),
        ("in.csv.gz", gzip.compress(TABLE, mtime=0)),
        ("in.json", b' [\n {"ownerId": 1, "code": "007"},\n {"ownerId": 2}\n]\n'),
        ("in", b'[{"ownerId": 1, "code": "007"}, {"ownerId": 2, "code": null}]'),
    ],
)
def test_formats(run, server, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    run("call", "pets.list_pets", "--each", name, *ONE_BY_ONE)
    assert targets(server) == ["/pets?ownerId=1&code=007", "/pets?ownerId=2"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            b'petId,t\n1,"a\nb"\nx,c\n',
            "a.csv, line 4: pet_id takes an integer",
        ),
        ("a.csv", b"petId\n1\n1,000\n", "line 3: it has 2 cells"),
        ("a.csv", b"petId,t\n1\n", "line 2: it has 1 cells"),
        ("a.csv", b"petId,petId\n1,2\n", "line 1: the column 'petId' is there twice"),
        ("a.csv", b'petId,t\n1,"cut\n', "line 2: this is not CSV"),
        ("a.csv", "petId\n1".encode("utf-16"), "line 1: this is not UTF-8"),
        ("a.csv", b"Pet_Id\n1\n", "--field pet_id=FIELD"),
        ("a.csv", b"PETID\n1\n", "It has 'PETID'."),
        ("a.csv", b"Report,\npetId,t\n1,a\n", "line 2: it has a value in column 2"),
        ("a.csv", b"petId,,t\n1,,a\n2,b,c\n", "line 3: it has a value in column 2"),
        ("a.csv", b"", "a.csv is empty"),
        ("a.json", b'{"data": [{"petId": 1}]}', "It has 'data'."),
        ("a.csv", b"petId\n1.5\n", "takes an integer"),
        ("a.csv", b"petId\n9007199254740992.0\n", "takes an integer"),
        (
            "a.csv",
            b"petId,t\n1,a\0\n",
            "line 2: this is not UTF-8 text, since it has a NUL",
        ),
        ("a.txt", b"Error: no such repository\n", "neither JSON nor CSV"),
        ("a.json", b'[{"petId": 1}, 2]', "a.json, item 2: this is not an object"),
        ("a.json", b'[{"petId": 1}, {"petId": "x"}]', "a.json, item 2: "),
        ("a.json", b'[{"petId": 1},\n{"petId"', "line 2: this is not one JSON array"),
        ("a.json", b'[{"petId": 1, "petId": 2}]', "twice"),
        ("a.gz", gzip.compress(b'{"petId": 1}', mtime=0)[:-2], "not a whole gzip file"),
    ],
)
def test_a_bad_file_stops_everything(run, server, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    assert message in run("call", "pets.get_pet", "--each", name, code=2).stderr
    assert not server.requests


@pytest.mark.slow
def test_csv_from_a_pipe(server):
    command = ["call", "GET", f"{server.url}/{{code}}", "--each", "-"]
    python = [sys.executable, "-m", "clientsmith"]
    subprocess.run([*python, *command], input=b"code\n007\n", check=True)
    assert targets(server) == ["/007"]


def test_an_extracts_own_csv_gives_its_values_back(run, server, tmp_path):
    names = ["+49 30", "-aB", "'=1", "it's"]
    server.answer(paged([{"name": name, "order": "x" * 200_000} for name in names]))
    run("extract", "pets.list_pets", "--to", "p.csv")
    run("call", "GET", "/x", "--each", "p.csv", "--field", "q=name", *ONE_BY_ONE)
    assert [seen.query["q"] for seen in server.requests[2:]] == names


def test_bodies_from_csv_take_their_declared_types(run, server, tmp_path):
    (tmp_path / "in.csv").write_text("id,name,weight,alive,order\n1,007,1.5,TRUE,\n")
    command = ["call", "pets.create_pet", "--each", "in.csv"]
    run(*command, "--as-body")
    assert server.last.json == {"id": 1, "name": "007", "weight": 1.5, "alive": True}
    run(
        *command,
        "--template",
        '{"votes": ["{{id}}"]}',
        "--batch",
        2,
        "--batch-into",
        "tags",
    )
    assert server.last.json == {"tags": [{"votes": [1]}]}


@pytest.fixture
def follow(server, tmp_path):
    """Return a function that calls a URL's template for a record with one link."""

    def follow(template, link, *flags):
        link = link.replace("HOST", server.url.removeprefix("http://"))
        records = write_lines(tmp_path / "in.jsonl", [{"a": {"url": link}}])
        base = ["--base-url", f"{server.url}/v1"]
        return cli("call", *flags, *template.split("|"), "--each", records, *base)

    return follow


@pytest.mark.parametrize(
    ("template", "link", "target"),
    [
        ("{+a.url}", "http://HOST/s/1?x=a,b%2F#top", "/s/1?x=a,b%2F"),
        ("{a.url}", "http://HOST/s/1", "/s/1"),
        ("/{+a.url}", "//HOST/s/1", "/s/1"),
        ("{+a.url}", "http://HOST/issues{/number}", "/issues"),
        ("{+a.url}/notes?all", "http://HOST/s/1/?x=1", "/s/1/notes?x=1&all"),
        ("{+a.url}/notes", "http://HOST", "/notes"),
        ("{+a.url}", "s/1", "/v1/s/1"),
        ("{+a.url}", "/s/1", "/v1/s/1"),
        ("{+a.url}", "/v1/s/1", "/v1/s/1"),
        ("/{+a.url}", "/v1/s/1", "/v1/v1/s/1"),
        ("/f/{+a.url}", "a b/é#1%", "/v1/f/a%20b/%C3%A9%231%25"),
        ("/f/{a.url}", "a/b", "/v1/f/a%2Fb"),
        ("/f?p={+a.url}", "a&b", "/v1/f?p=a%26b"),
    ],
)
def test_a_records_own_link(follow, server, template, link, target):
    assert follow(f"GET|{template}", link).exit_code == 0
    assert targets(server) == [target]


def test_a_link_gets_a_clients_credentials(follow, pets, server, monkeypatch):
    monkeypatch.setenv(f"{pets.name.upper()}_TOKEN", "s3cret")
    result = follow("GET {+a.url}", "http://HOST/s?token=signed", pets)
    assert server.last.headers["Authorization"] == "Bearer s3cret"
    assert "signed" not in result.output


@pytest.mark.parametrize("template", ["{+a.url}", "/{+a.url}"])
@pytest.mark.parametrize(
    "link",
    [
        *("https://HOST/s", "//127.0.0.1/s", "http://me:pw@HOST/s", "ftp://HOST/s"),
        *("../admin", "s/%2E%2e/admin", "http://HOST/v1/../admin", "/", "?x=1"),
    ],
)
def test_a_link_that_goes_astray_is_refused(follow, server, template, link):
    result = follow(f"GET|{template}", link, "--dry-run")
    assert result.exit_code == 2
    assert "in.jsonl, line 1: " in result.stderr


def test_a_link_needs_a_base_url(server, tmp_path):
    records = write_lines(tmp_path / "in.jsonl", [{"url": server.url}])
    assert "--base-url" in cli("call", "GET", "{+url}", "--each", records).stderr
    assert not server.requests


def test_trusted_and_alias_origins(server, tmp_path):
    other = server.url.replace("http:", "https:")
    job = Job("GET {+url}", each=Each(tmp_path / "in.jsonl"))
    write_lines(tmp_path / "in.jsonl", [{"url": f"{other}/alias"}])
    with Client(base_url=server.url, alias_origins=[other]) as client:
        call(client, job)
    write_lines(tmp_path / "in.jsonl", [{"url": f"{server.url}/trusted"}])
    with Client(base_url=other, trusted_origins=[server.url]) as client:
        call(client, job)
    assert targets(server) == ["/alias", "/trusted"]


def test_links_are_paged(run, server, tmp_path):
    def answer(seen):
        link = {} if seen.query else {"Link": '<?page=2>; rel="next"'}
        return reply([{"id": seen.target}], headers=link)

    server.answer(answer)
    records = write_lines(tmp_path / "in.jsonl", [{"url": f"{server.url}/a"}])
    flags = ["--each", records, "--pagination", "link", "--to", "o.jsonl"]
    run("extract", "GET", "{+url}", *flags)
    assert column(lines(tmp_path / "o.jsonl"), "id") == ["/a", "/a?page=2"]

"""Each YAML file here is a small spec, followed by the calls to make under `x-case`.

In a call, `params` and `body` go by wire name, `request` is what must arrive, `reply` is
the server's answer, and `result`, `result_class` or `raises` is the outcome. Validation
is strict unless the call says `drift: true`.
"""

import json
import re
from datetime import datetime
from email import message_from_bytes
from functools import cache
from operator import attrgetter
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
import yaml

from clientsmith_runtime import ApiError, Model
from tests.support.server import Reply

pytestmark = pytest.mark.slow

CASES = sorted(Path(__file__).parent.glob("*.yaml"))


@cache
def load(generate, path):
    spec, marker, case = path.read_text(encoding="utf-8").partition("\nx-case:")
    package = generate(spec + "\n")
    manifest = Path(package.__file__).with_name("clientsmith.json").read_bytes()
    calls = yaml.safe_load(marker + case)["x-case"]["calls"]
    return package, json.loads(manifest)["operations"], calls


@pytest.mark.parametrize("path", CASES, ids=attrgetter("stem"))
def test_case(path, generate, server, mode):
    package, operations, calls = load(generate, path)
    base_url = server.url + urlsplit(mode.client(package).base_url).path
    assert calls
    for call in calls:
        drifts = []
        client = mode.client(
            package,
            base_url=base_url,
            validation="lenient" if call.get("drift") else "strict",
            on_drift=drifts.append,
            retry=None,
        )
        entry = operations[call["operation"]]
        server.requests.clear()
        server.answer(reply_of(call["reply"]))
        endpoint = attrgetter(entry["name"])(client)
        if "raises" in call:
            with pytest.raises(ApiError) as caught:
                endpoint(**arguments_of(call, entry))
            assert caught.value.status == call["raises"]
        else:
            check_result(endpoint(**arguments_of(call, entry)), call)
        assert bool(drifts) == call.get("drift", False)
        [seen] = server.requests
        assert seen.method == call["operation"].split()[0]
        check_request(seen, call.get("request", {}))


def reply_of(given):
    body = json.dumps(given["json"]) if "json" in given else given.get("text", "")
    headers = {"Content-Type": given["content_type"]} if "content_type" in given else {}
    return Reply(given["status"], body.encode(), headers)


def arguments_of(call, entry):
    names = dict(entry["arguments"])
    names |= {key.partition(":")[2]: name for key, name in names.items()}
    arguments = {"body": call["body"]} if "body" in call else {}
    for key, value in call.get("params", {}).items():
        is_moment = isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\dT", value)
        arguments[names[key]] = datetime.fromisoformat(value) if is_moment else value
    return arguments


def check_request(seen, wanted):
    if "target" in wanted:
        path, _, query = wanted["target"].partition("?")
        assert seen.path == path
        assert sorted(seen.pairs) == sorted(parse_qsl(query, keep_blank_values=True))
    for name, value in wanted.get("headers", {}).items():
        if name.lower() == "content-type":
            assert seen.headers.get_content_type() == value
        else:
            assert seen.headers.get(name, "") == value
    if "json" in wanted:
        assert exactly(seen.json) == exactly(wanted["json"])
    if "form" in wanted:
        assert sorted(form_of(seen)) == sorted(map(tuple, wanted["form"]))


def form_of(seen):
    if seen.headers.get_content_maintype() != "multipart":
        return parse_qsl(seen.body.decode(), keep_blank_values=True)
    head = f"Content-Type: {seen.headers['Content-Type']}\r\n\r\n"
    return [
        (part.get_param("name", header="Content-Disposition"), part.get_payload())
        for part in message_from_bytes(head.encode() + seen.body).get_payload()
    ]


def check_result(result, call):
    if "result" in call:
        assert exactly(result) == exactly(call["result"])
    if "result_class" in call:
        assert type(result).__name__ == call["result_class"]
    else:
        assert not isinstance(result, dict), "the spec declares a model"
    if not call.get("drift"):
        assert unknown_fields(result) == [], "a model has lost these properties"


def exactly(value):
    """As JSON text, in which 1, true and "1" differ."""

    def plain(item):
        return item.decode() if isinstance(item, bytes) else item.to_dict()

    return json.dumps(value, sort_keys=True, default=plain)


def unknown_fields(value):
    if isinstance(value, Model):
        return [*(value.model_extra or ()), *unknown_fields(vars(value))]
    if isinstance(value, dict):
        return unknown_fields(list(value.values()))
    if isinstance(value, list):
        return [name for item in value for name in unknown_fields(item)]
    return []

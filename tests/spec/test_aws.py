"""Specs that were converted from AWS's service models, as their servers need them."""

import datetime as dt
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from clientsmith.analyze.access import schemes
from clientsmith_runtime import SKIP, ArgumentError, DecodeError
from tests.support.clients import cli, write_spec
from tests.support.server import Reply, reply

pytestmark = pytest.mark.slow

TEXT, FLAT = {"type": "string"}, {"xml": {"wrapped": False}}
TIME = {"type": "string", "format": "date-time"}


def ref(name, xml_name=None):
    target = {"$ref": f"#/components/schemas/{name}"}
    return {"allOf": [target, {"xml": {"name": xml_name}}]} if xml_name else target


def record(**properties):
    return {"type": "object", "properties": properties}


def array(items):
    return {"type": "array", "items": items}


def mapping(values):
    return {"type": "object", "additionalProperties": values}


def parameter(name, schema=TEXT, place="query", **more):
    required = place == "path" or "enum" in schema
    return {"name": name, "in": place, "schema": schema, "required": required, **more}


def operation(name, result, body=None, parameters=(), media_type="text/xml"):
    success = {"description": "", "content": {media_type: {"schema": result}}}
    found = {"operationId": name, "responses": {"200": success}}
    if body:
        content = {media_type: {"schema": body}}
        found["requestBody"] = {"required": True, "content": content}
    return found | {"parameters": list(parameters)}


def converted(paths, schemas, auth_type="awsSigv4"):
    region = {"region": {"default": "us-east-1", "enum": ["us-east-1"]}}
    urls = [f"{s}://jobs.{{region}}.amazonaws.com" for s in ("http", "https")]
    scheme = {"type": "apiKey", "in": "header", "name": "Authorization"}
    scheme["x-amazon-apigateway-authtype"] = auth_type
    return {
        "info": {"title": "Jobs", "version": "1", "x-release": "v4"},
        "servers": [{"url": url, "variables": region} for url in urls],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"hmac": scheme}},
        "security": [{"hmac": []}],
    }


def xml(text):
    return Reply(200, text.encode(), {"Content-Type": "text/xml"})


def json_rpc(target):
    bogus = parameter("Limit", description="Pagination limit")
    call = operation(
        "Find", record(At=ref("At")), record(), [bogus], "application/json"
    )
    return converted({f"/#X-Amz-Target={target}.Find": {"post": call}}, {"At": TIME})


@pytest.mark.parametrize(
    ("target", "version"), [("DynamoDB_20120810", "1.0"), ("Logs_20140328", "1.1")]
)
def test_a_json_call_has_its_media_type_and_unix_times(
    generate, server, target, version
):
    package = generate(json_rpc(target))
    server.answer(reply({"At": 1.5e9}))
    login = package.auth.AwsSigV4("id", "secret")
    with package.Client(base_url=server.url, auth=login, validation="strict") as client:
        assert client.default.find(body={}).at == 1.5e9
        assert "The server ignores this" in client.default.find.__doc__
    assert server.last.headers["Content-Type"] == f"application/x-amz-json-{version}"
    assert "/us-east-1/jobs/aws4_request" in server.last.headers["Authorization"]
    assert "converted-spec" in package.stderr
    elsewhere = package.Client(server_variables={"region": "il-central-1"})
    assert elsewhere.base_url == "https://jobs.il-central-1.amazonaws.com"


def test_a_gateways_export_is_signed_but_otherwise_left_alone(generate, server):
    spec = json_rpc("Jobs")
    del spec["info"]["x-release"]
    spec["servers"] = [{"url": "https://a1.execute-api.eu-west-2.amazonaws.com/v1"}]
    key = {"type": "apiKey", "in": "header", "name": "x-api-key"}
    spec["components"]["securitySchemes"]["key"] = key
    del spec["security"]
    package = generate(spec)
    server.answer(reply({}))
    logins = [package.auth.ApiKey("k"), package.auth.AwsSigV4("id", "secret")]
    with package.Client(base_url=server.url, auth=logins) as client:
        client.default.find(body={})
    headers = server.last.headers
    assert (headers["Content-Type"], headers["x-api-key"]) == ("application/json", "k")
    assert "/eu-west-2/execute-api/" in headers["Authorization"]
    readme = Path(package.__file__).with_name("README.md").read_text("utf-8")
    for text in ("auth.AwsSigV4(", "pip install botocore", "_AWS_SECRET_ACCESS_KEY"):
        assert text in readme


@pytest.mark.parametrize(
    ("info", "url", "expected"),
    [
        (
            {"x-aws-signingName": "ses"},
            "email.eu-west-1.amazonaws.com",
            "ses eu-west-1",
        ),
        ({"x-serviceName": "iam"}, "iam.amazonaws.com", "iam us-east-1"),
        ({}, "api.example.com", "execute-api None"),
    ],
)
def test_the_service_and_region_are_those_that_the_spec_states(info, url, expected):
    spec = converted({}, {}) | {"info": info, "servers": [{"url": f"https://{url}"}]}
    scheme = schemes(spec)["hmac"]
    assert f"{scheme.aws_service} {scheme.aws_region}" == expected


def test_a_json_field_has_the_name_that_the_spec_gives_under_xml(generate, server):
    job = record(JobId=ref("Text", "jobId"), Times=array(ref("At")))
    schemas = {"Text": TEXT, "At": TIME, "Job": job | {"required": ["JobId"]}}
    call = operation("GetJob", ref("Job"), media_type="application/json")
    package = generate(converted({"/job": {"get": call}}, schemas))
    server.answer(reply({"jobId": "j", "Times": [1.5, "2024-01-01T00:00:00Z"]}))
    with package.Client(base_url=server.url, validation="strict") as client:
        job = client.job.get_job()
    assert (job.job_id, job.times[0], job.times[1].year) == ("j", 1.5, 2024)


def action(fields, result, schemas):
    name = parameter("Action", {"type": "string", "enum": ["Send"]})
    inline = [parameter(key, schema) for key, schema in fields.items()]
    item = {
        "get": operation("GET_Send", result, None, [*inline, name]),
        "post": operation("POST_Send", result, record(**fields), [name]),
    }
    return converted({"/#Action=Send": item}, schemas)


def sent_both_ways(package, server, **values):
    """Return the fields of the POST's form, which must be those of the GET's query."""
    with package.Client(base_url=server.url) as client:
        client.default.get_send(**{key.lower(): v for key, v in values.items()})
        client.default.post_send(body=values)
    get, post = server.requests
    assert post.headers["Content-Type"] == "application/x-www-form-urlencoded"
    fields = dict(parse_qsl(post.body.decode(), keep_blank_values=True))
    assert get.query == fields | {"Action": "Send"}
    return fields


@pytest.fixture(scope="module")
def queue(generate):
    schemas = {
        "Text": TEXT,
        "TagValue": TEXT,
        "Job": record(Id=TEXT, Steps=array(TEXT), Options=mapping(ref("Text"))),
        "Result": record(
            Jobs=array(ref("Job")),
            Urls=array(ref("Text", "Url")) | FLAT,
            Attributes=mapping(ref("Text")) | {"xml": {"wrapped": False, "name": "A"}},
        ),
    }
    fields = {
        "Jobs": array(ref("Job")),
        "Names": array(ref("Text", "Name")) | FLAT,
        "Tags": mapping(ref("TagValue")) | FLAT,
        "Groups": array(TEXT),
    }
    return generate(action(fields, ref("Result"), schemas))


def test_lists_and_maps_are_numbered_fields(queue, server):
    jobs = [{"Id": "a&b", "Steps": ["x", "y"]}, {"Options": {"k": "v"}}]
    values = {"Jobs": jobs, "Names": ["n"], "Tags": {"t": ""}, "Groups": []}
    assert sent_both_ways(queue, server, **values) == {
        "Jobs.member.1.Id": "a&b",
        "Jobs.member.1.Steps.member.1": "x",
        "Jobs.member.1.Steps.member.2": "y",
        "Jobs.member.2.Options.entry.1.key": "k",
        "Jobs.member.2.Options.entry.1.value": "v",
        "Name.1": "n",
        "Tag.1.Key": "t",
        "Tag.1.Value": "",
        "Groups": "",
    }


def test_a_result_is_read_from_inside_its_envelope(queue, server):
    server.answer(xml("""
        <SendResponse xmlns="urn:jobs"><SendResult>
          <Jobs><member><Id>1</Id><Steps/>
            <Options><entry><value>v</value><key>k</key></entry></Options>
          </member></Jobs>
          <Url>u</Url>
          <A><Name>a</Name><Value>1</Value></A><A><Name>b</Name><Value/></A>
        </SendResult><ResponseMetadata/></SendResponse>"""))
    with queue.Client(base_url=server.url, validation="strict") as client:
        result = client.default.get_send()
    [job] = result.jobs
    assert (job.id, job.steps, job.options) == ("1", [], {"k": "v"})
    assert (result.urls, result.attributes) == (["u"], {"a": "1", "b": ""})


def test_the_variant_with_items_leaves_member_out(generate, server):
    schemas = {
        "Text": TEXT,
        "Texts": array(ref("Text", "item")),
        "Filter": record(Name=ref("Text", "name"), Values=ref("Texts", "Value")),
    }
    package = generate(action({"Filter": array(ref("Filter"))}, record(), schemas))
    fields = sent_both_ways(package, server, Filter=[{"Name": "n", "Values": ["v"]}])
    assert fields == {"Filter.1.Name": "n", "Filter.1.Value.1": "v"}


@pytest.fixture(scope="module")
def storage(generate):
    key = [parameter(name, place="path") for name in ("Bucket", "Key")]
    headers = [parameter("Content-Type", place="header")]
    headers += [parameter("If-Unmodified-Since", TIME, "header")]
    flag = parameter(
        "tagging", {"type": "boolean", "enum": [True]}, allowEmptyValue=True
    )
    file = record(Body=TEXT, **{"x-amz-meta-": mapping(TEXT)})
    tagging = record(Tagging=record(TagSet=array(ref("Tag", "Tag"))))
    source = parameter("x-amz-copy-source", TEXT | {"pattern": r"\/.+\/.+"}, "header")
    listing = record(
        IsTruncated={"type": "boolean"},
        NextMarker=TEXT,
        Contents=array(ref("Tag")) | FLAT,
    )
    bounds = [key[0], parameter("marker"), parameter("encoding-type")]
    paths = {
        "/{Bucket}": {"get": operation("ListObjects", listing, None, bounds)},
        "/{Bucket}/{Key}": {
            "put": operation("PutObject", record(), file, key + headers),
            "get": operation("GetObject", file, None, key),
        },
        "/{Bucket}/{Key}#tagging": {
            "put": operation("PutTags", record(), tagging, [*key, flag])
        },
        "/{Bucket}/{Key}#copy": {
            "put": operation(
                "Copy", ref("Copied"), record(M=mapping(TEXT)), [*key, source]
            )
        },
    }
    schemas = {"Tag": record(Key=TEXT), "Copied": record(CopyResult=record(ETag=TEXT))}
    return generate(converted(paths, schemas, "awsS3"))


@pytest.fixture
def store(storage, server):
    with storage.Client(base_url=server.url) as client:
        yield client.default


def test_an_object_is_a_file_under_a_key_with_slashes(store, server):
    store.put_object(
        "b", "a/b c?.json", body='{"a":1}', content_type="application/json"
    )
    assert (server.last.target, server.last.body) == ("/b/a/b%20c%3F.json", b'{"a":1}')
    assert server.last.headers["Content-Type"] == "application/json"
    server.answer(xml("<Error><Code>1</Code><Message/></Error>"))
    assert store.get_object("b", "k").startswith(b"<Error>")


def test_call_stores_a_json_file_as_it_is(storage, server, tmp_path):
    (file := tmp_path / "a.json").write_text('{"a": 1.10}')
    values = ["--param", "bucket=b", "--param", "key=k", "--body", f"@{file}"]
    target = storage.__path__[0], "default.put_object", "--base-url", server.url
    assert cli("call", *target, *values).exit_code == 0
    assert server.last.body == b'{"a": 1.10}'


def test_a_condition_takes_only_an_http_date(store, server):
    with pytest.raises(ArgumentError):
        store.put_object(
            "b", "k", body=b"", if_unmodified_since=dt.datetime.now(dt.UTC)
        )
    date = "Thu, 01 Jan 2015 00:00:00 GMT"
    store.put_object("b", "k", body=b"", if_unmodified_since=date)
    assert server.last.headers["If-Unmodified-Since"] == date


def test_a_lone_member_is_the_root_element(store, server):
    store.put_tags("b", "k", body={"TagSet": [{"Key": "a"}]})
    assert server.last.target == "/b/k?tagging="
    document = b"?><Tagging><TagSet><Tag><Key>a</Key></Tag></TagSet></Tagging>"
    assert server.last.body.endswith(document)
    server.answer(xml("<CopyResult><ETag>e</ETag></CopyResult>"))
    assert store.copy("b", "k").copy_result.e_tag == "e"
    assert server.last.body == b""


def test_a_pattern_is_left_to_the_server(store, server):
    server.answer(xml("<CopyResult/>"))
    store.copy("b", "k", x_amz_copy_source="b/a.json")
    assert server.last.headers["x-amz-copy-source"] == "b/a.json"


def test_a_listing_goes_on_from_its_marker_or_else_its_last_key(store, server):
    def page(keys, more="true", marker=""):
        rows = "".join(f"<Contents><Key>{key}</Key></Contents>" for key in keys)
        return xml(f"<R><IsTruncated>{more}</IsTruncated>{marker}{rows}</R>")

    marked = page("d", marker="<NextMarker>e/</NextMarker>")
    server.answer(page(["001", "007"]), page("bc"), marked, page("f", "false"))
    keys = [each.key for each in store.list_objects.paginate("b")]
    assert keys == ["001", "007", *"bcdf"]
    markers = [seen.query.get("marker") for seen in server.requests]
    assert markers == [None, "007", "c", "e/"]
    with pytest.raises(TypeError, match="encoding_type"):
        store.list_objects.paginate("b", encoding_type="url")


def test_an_error_that_comes_as_a_success_is_raised(store, server):
    server.answer(xml("<Error><Code>SlowDown</Code><Message>Later</Message></Error>"))
    with pytest.raises(DecodeError, match="reports the error SlowDown: Later"):
        store.copy("b", "k")


@pytest.mark.parametrize(
    ("body", "attempts"),
    [
        (b'{"__type": "com.amazon.v1#ProvisionedThroughputExceededException"}', 2),
        (b"<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>", 2),
        (b'{"__type": "ValidationException", "message": "Throttling is unknown"}', 1),
    ],
)
def test_a_throttled_write_is_retried(mode, server, clock, body, attempts):
    server.answer(Reply(400, body), reply({}))
    assert mode.client(base_url=server.url).request("POST", "/").attempts == attempts


def test_a_route_replaces_the_retry_of_a_throttled_call(mode, server):
    server.answer(Reply(400, b"<Error><Code>Throttling</Code></Error>"))
    mode.client(base_url=server.url, routes={"4XX": SKIP}).request("GET", "/")
    assert len(server.requests) == 1


def test_a_client_from_the_spec_as_written_keeps_its_types(tmp_path):
    spec, out = json_rpc("Jobs"), tmp_path / "jobs"
    as_written = spec | {"info": {"title": "Jobs", "version": "1"}}

    def regenerate(spec, *flags):
        cli("generate", write_spec(tmp_path, spec), "--out", out, *flags)
        return "x-amz-json" in next(out.glob("api/*/find.py")).read_text()

    assert not regenerate(as_written) and not regenerate(spec)
    assert "Pass `server=1`" in (readme := (out / "README.md").read_text("utf-8"))
    assert "server=1" in readme.partition("## Requirements")[0]
    assert regenerate(spec, "--edition", "2")
    assert "server=1" not in (out / "README.md").read_text("utf-8")
    spec["info"]["version"] = "2"
    assert regenerate(spec)

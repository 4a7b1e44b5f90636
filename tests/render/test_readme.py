from tests.render.support import folder_of
from tests.support.server import reply

SPEC = """
    paths: {/me: {get: {security: [{second: []}], responses: {}}}}
    components:
      securitySchemes:
        first: {type: apiKey, in: header, name: X-Key}
        second: {type: apiKey, in: query, name: token}
"""


def test_each_of_several_keys_is_shown_with_its_place(generate, server):
    readme = (folder_of(generate(SPEC)) / "README.md").read_text(encoding="utf-8")
    assert 'in the header `X-Key` | `auth.ApiKey("KEY", header="X-Key")`' in readme
    assert 'in the query `token` | `auth.ApiKey("KEY", query="token")`' in readme

    program = readme.split("```python")[1].split("```")[0]
    server.answer(reply({}))
    exec(program.replace("https://HOST", server.url), {})
    assert server.last.target == "/me?token=KEY"


def test_the_first_call_is_no_get_that_changes_something(generate):
    package = generate("""
        paths:
          /a: {get: {operationId: GET_DeleteAll, tags: [vms], responses: {}}}
          /b: {get: {operationId: reboot, tags: [vms], responses: {}}}
          /longer: {get: {operationId: GET_Describe, tags: [vms], responses: {}}}
    """)
    readme = (folder_of(package) / "README.md").read_text(encoding="utf-8")
    assert "print(client.vms.get_describe())" in readme

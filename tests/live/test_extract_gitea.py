import uuid

from tests.extract.support import tables
from tests.support.clients import cli

ISSUES = {"one": 7, "two": 0, "three": 3}


def test_repositories_and_then_their_issues(
    gitea, gitea_client_package, tmp_path, monkeypatch
):
    package, organisation = gitea_client_package, f"org-{uuid.uuid4().hex[:12]}"
    with package.Client(auth=package.auth.Basic(gitea.user, gitea.password)) as client:

        def post(path, **body):
            response = client.request("POST", path, body=body)
            response.raise_for_status()
            return response.json()

        post("/orgs", username=organisation)
        labels = [
            post(f"/orgs/{organisation}/labels", name=name, color="#00aabb")["id"]
            for name in ("bug", "easy")
        ]
        for name, count in ISSUES.items():
            post(f"/orgs/{organisation}/repos", name=name, private=True)
            for number in range(count):
                path = f"/repos/{organisation}/{name}/issues"
                post(path, title=f"{name} {number}", labels=labels[: number % 3])
        client.request(
            "PUT", f"/repos/{organisation}/one/topics/etl"
        ).raise_for_status()

    monkeypatch.setenv("GITEA_CLIENT_TOKEN", gitea.token)
    monkeypatch.chdir(tmp_path)

    def extract(operation, *flags):
        folder = package.__path__[0]
        result = cli("extract", folder, operation, "--param", "limit=2", *flags)
        assert result.exit_code == 0, result.output

    for path in ("repos.jsonl", "gitea.sqlite"):
        extract("GET /orgs/{org}/repos", "--param", f"org={organisation}", "--to", path)
    fields = ["--field", "owner=owner.login", "--field", "repo=name"]
    extract(
        "issue.list_issues", "--each", "repos.jsonl", *fields, "--to", "gitea.sqlite"
    )

    found = tables(tmp_path / "gitea.sqlite")
    repositories = {row["name"]: row for row in found["repos"]}
    assert {n: row["open_issues_count"] for n, row in repositories.items()} == ISSUES
    assert {row["owner_login"] for row in found["repos"]} == {organisation}
    assert [(row["_parent_id"], row["value"]) for row in found["repos_topics"]] == [
        (repositories["one"]["id"], "etl")
    ]
    issues = {row["_row"]: row for row in found["issues"]}
    assert sorted(
        (row["_input_repo"], row["title"]) for row in issues.values()
    ) == sorted(
        (name, f"{name} {number}") for name in ISSUES for number in range(ISSUES[name])
    )
    assert sorted(
        (issues[row["_parent_row"]]["title"], row["name"])
        for row in found["issues_labels"]
    ) == sorted(
        (f"{name} {number}", label)
        for name in ISSUES
        for number in range(ISSUES[name])
        for label in ("bug", "easy")[: number % 3]
    )
    assert found["issues_assets"] == []

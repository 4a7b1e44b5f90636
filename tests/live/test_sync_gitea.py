"""Nights of `sync` on Gitea, with the streams that `--discover` finds in its spec."""

import itertools
import time
from datetime import datetime

import httpx
import pytest

from tests.live.discovered import Discovered, changes, three_places
from tests.support.waiting import wait_until

REPOSITORIES = "GET /repos/search"
ISSUES = "GET /repos/{owner}/{repo}/issues"
COMMENTS = "GET /repos/{owner}/{repo}/issues/comments"
COLUMNS = {
    REPOSITORIES: ("id", "full_name", "description", "open_issues_count"),
    ISSUES: ("id", "title", "state", "url"),
    COMMENTS: ("id", "body", "issue_url"),
}


class Forge:
    """Gitea by plain HTTP, with one organisation."""

    def __init__(self, http):
        self._http, self._owner = http, "acme"
        self._send("POST", "/orgs", username=self._owner)

    def _send(self, method, path, **body):
        response = self._http.request(method, path, json=body).raise_for_status()
        return response.json() if response.content else None

    def change(self, method, path, **body):
        return self._send(method, f"/repos/{self._owner}/{path}", **body)

    def add_repository(self, name):
        self._send("POST", f"/orgs/{self._owner}/repos", name=name, private=True)

    def add_issue(self, repository, title, **more):
        """Add an issue with one comment, and return the comment's id."""
        number = self.change("POST", f"{repository}/issues", title=title, **more)[
            "number"
        ]
        path = f"{repository}/issues/{number}/comments"
        return self.change("POST", path, body=f"On {title}")["id"]

    def _list(self, path, **query):
        for page in itertools.count(1):
            response = self._http.get(path, params=query | {"page": page})
            body = response.raise_for_status().json()
            if not (rows := body["data"] if isinstance(body, dict) else body):
                return
            yield from rows

    def read(self):
        """Return the rows of each operation, by their repository."""
        found = {REPOSITORIES: {}, ISSUES: {}, COMMENTS: {}}
        for repository in self._list("/repos/search"):
            name = repository["full_name"]
            found[REPOSITORIES][name] = [repository]
            found[ISSUES][name] = [*self._list(f"/repos/{name}/issues", state="all")]
            found[COMMENTS][name] = [*self._list(f"/repos/{name}/issues/comments")]
        return found


@pytest.fixture
def forge(empty_gitea):
    headers = {"Authorization": f"token {empty_gitea.token}"}
    with httpx.Client(
        base_url=f"{empty_gitea.url}/api/v1",
        headers=headers,
        trust_env=False,
        timeout=60,
    ) as http:
        yield Forge(http)


def rows_of(by_repository):
    return [row for rows in by_repository.values() for row in rows]


def count_recent(before, now):
    """Return how many rows are no older than the newest that their repository had."""
    return sum(
        all(row["updated_at"] >= old["updated_at"] for old in before.get(name, ()))
        for name, rows in now.items()
        for row in rows
    )


def check(place, names, server, left_over=()):
    for operation, columns in COLUMNS.items():
        rows = rows_of(server[operation])
        rows += left_over if operation == COMMENTS else ()
        found = place.run(f"SELECT {', '.join(columns)} FROM {names[operation]}")
        assert sorted(found) == sorted(tuple(map(row.get, columns)) for row in rows)
    issues, table = rows_of(server[ISSUES]), names[ISSUES]
    labels = place.run(
        f"SELECT i.id, l.name FROM {table}_labels l"
        f" LEFT JOIN {table} i ON i._row = l._parent_row"
    )
    assert sorted(labels) == sorted(
        (issue["id"], label["name"]) for issue in issues for label in issue["labels"]
    )


def test_repositories_issues_and_comments_night_after_night(
    empty_gitea, gitea_client_package, forge, postgres, tmp_path, monkeypatch
):
    for name in ("kept", "renamed", "deleted"):
        forge.add_repository(name)
    label = forge.change("POST", "kept/labels", name="bug", color="#00aabb")["id"]
    comments = [forge.add_issue("kept", f"Old {n}", labels=[label]) for n in range(4)]
    forge.add_issue("renamed", "Moved"), forge.add_issue("deleted", "Lost")
    old_until = time.time()
    project = Discovered(
        tmp_path, gitea_client_package, f"{empty_gitea.url}/swagger.v1.json"
    )
    names = project.names
    wanted = [f"{project.api}.{names[operation]}" for operation in (ISSUES, COMMENTS)]
    monkeypatch.setenv("GITEA_CLIENT_TOKEN", empty_gitea.token)
    monkeypatch.setenv("GITEA_CLIENT_BASE_URL", f"{empty_gitea.url}/api/v1")
    places = three_places(tmp_path, postgres)
    # Gitea's times are whole seconds, and the rows of the newest one always come again.
    wait_until(lambda: time.time() > old_until + 1)
    forge.add_issue("kept", "Newest")
    # A watermark is held up to two seconds before the server's clock.
    newest = time.time()
    first = forge.read()
    wait_until(lambda: time.time() > newest + 2)

    for place in places:
        reports = project.sync(place, *wanted)
        check(place, names, first)
        assert changes(reports[names[ISSUES]]) == (7, 0, 0)
        assert reports[names[ISSUES]]["warnings"] == []
    assert places[2].types(names[ISSUES])["updated_at"] == "timestamp with time zone"
    assert places[2].column(f"SELECT created_at FROM {names[ISSUES]}") == sorted(
        datetime.fromisoformat(row["created_at"]) for row in rows_of(first[ISSUES])
    )

    forge.change("PATCH", "kept", description="Edited")
    forge.change("PATCH", "kept/issues/1", title="Edited")
    forge.change("DELETE", f"kept/issues/1/labels/{label}")
    forge.change("PATCH", "kept/issues/2", state="closed")
    forge.change("PATCH", f"kept/issues/comments/{comments[0]}", body="Edited")
    forge.change("DELETE", f"kept/issues/comments/{comments[1]}")
    forge.add_issue("kept", "New", labels=[label])
    forge.change("PATCH", "renamed", name="moved")
    forge.change("DELETE", "deleted")
    second = forge.read()
    # Gitea lists no deleted comments, so only a full read can tell that one is gone.
    left_over = [row for row in rows_of(first[COMMENTS]) if row["id"] == comments[1]]

    for place in places:
        reports = project.sync(place, *wanted)
        check(place, names, second, left_over)
        assert changes(reports[names[REPOSITORIES]]) == (0, 2, 1)
        assert changes(reports[names[ISSUES]]) == (1, 3, 1)
        assert changes(reports[names[COMMENTS]]) == (1, 2, 1)
        for operation in (ISSUES, COMMENTS):
            recent = count_recent(first[operation], second[operation])
            assert reports[names[operation]]["fetched"] == recent
            assert recent <= len(rows_of(second[operation])) - 2

    reports = project.sync(places[2], wanted[1], "--full")
    check(places[2], names, second)
    assert changes(reports[names[COMMENTS]]) == (0, 0, 1)

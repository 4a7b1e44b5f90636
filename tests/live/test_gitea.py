import subprocess
import sys
import uuid
from datetime import datetime

import pytest


def test_an_issue_from_start_to_finish(gitea, gitea_client_package, mode, tmp_path):
    package, models = gitea_client_package, gitea_client_package.models
    key = package.auth.ApiKey(f"token {gitea.token}", header="Authorization")
    drifts = []
    client = mode.client(package, auth=key, on_drift=drifts.append)
    assert client.base_url == f"{gitea.url}/api/v1"

    name = f"repo-{uuid.uuid4().hex}"
    repository = client.repository.create_current_user_repo(
        body=models.CreateRepoOption(name=name, private=True)
    )
    assert repository.full_name == f"{gitea.user}/{name}"
    place = gitea.user, name

    issue = client.issue.create_issue(
        *place, body=models.CreateIssueOption(title="Crème brûlée", body="Too sweet")
    )
    assert isinstance(issue, models.Issue)
    assert isinstance(issue.created_at, datetime)
    assert (issue.title, issue.user.login) == ("Crème brûlée", gitea.user)
    client.issue.create_issue(*place, body={"title": "Still open"})

    edited = client.issue.edit_issue(
        *place, issue.number, body=models.EditIssueOption(state="closed")
    )
    assert (edited.state, edited.body) == ("closed", "Too sweet")

    recipe = tmp_path / "recipe.zip"
    recipe.write_bytes(bytes(range(256)) * 100)
    attachment = client.issue.create_issue_attachment(
        *place, issue.number, body={"attachment": recipe}
    )
    assert attachment.name == "recipe.zip"
    download = client.request("GET", attachment.browser_download_url)
    assert download.content == recipe.read_bytes()

    [closed] = client.issue.list_issues(*place, state="closed")
    assert [asset.id for asset in closed.assets] == [attachment.id]
    listed = client.issue.list_issues(*place, state="all")
    assert {each.title for each in listed} == {"Crème brûlée", "Still open"}

    with pytest.raises(package.ApiError) as caught:
        client.issue.get_issue(*place, 999)
    assert caught.value.status == 404
    # Gitea's only departure from its spec is to send nulls that it does not declare.
    assert [drift for drift in drifts if drift.value is not None] == []


def test_a_password_logs_in_and_a_wrong_one_does_not(gitea, gitea_client_package, mode):
    package = gitea_client_package
    client = mode.client(package, auth=package.auth.Basic(gitea.user, gitea.password))
    assert client.user.get_current().login == gitea.user
    with pytest.raises(package.UnauthorizedError):
        client.with_options(auth=package.auth.Basic(gitea.user, "x")).user.get_current()


def test_the_client_passes_mypy_and_black_with_its_own_runtime(gitea, tmp_path):
    for line in (
        f"clientsmith generate {gitea.url}/swagger.v1.json --out gitea_client",
        "mypy --strict gitea_client",
        "black --check gitea_client",
    ):
        command = [sys.executable, "-m", *line.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_paging_with_a_page_size_above_the_servers_cap(
    gitea, gitea_client_package, mode
):
    package = gitea_client_package
    client = mode.client(
        package, auth=package.auth.Bearer(gitea.token), on_drift=[].append
    )
    name = f"paged-{uuid.uuid4().hex}"
    client.repository.create_current_user_repo(body={"name": name})
    for number in range(1, 121):
        client.issue.create_issue(gitea.user, name, body={"title": f"Issue {number}"})

    pages = list(client.issue.list_issues.paginate(gitea.user, name, limit=100).pages())
    assert [len(page.items) for page in pages] == [50, 50, 20, 0]
    numbers = [issue.number for page in pages for issue in page.items]
    assert sorted(numbers) == list(range(1, 121))

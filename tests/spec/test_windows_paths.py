"""Drives and shares, by Windows's rules for paths. No path here is opened."""

import ntpath
from pathlib import PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import pytest

from clientsmith import files
from clientsmith.spec import uris
from tests.spec.support import STRING, ref, with_schemas


@pytest.mark.parametrize(
    ("path", "start", "expected"),
    [
        (r"C:\specs\a\api.yaml", r"c:\specs\b", "../a/api.yaml"),
        (r"D:\specs\api.yaml", r"C:\work", "D:/specs/api.yaml"),
        (r"\\files\specs\api.yaml", r"C:\work", "//files/specs/api.yaml"),
        (r"\\files\specs\a\api.yaml", r"\\files\specs\b", "../a/api.yaml"),
    ],
)
def test_a_path_is_relative_where_it_can_be(monkeypatch, path, start, expected):
    monkeypatch.setattr(files, "os", SimpleNamespace(path=ntpath))
    assert files.relative_path(path, start) == expected


@pytest.mark.parametrize(
    ("base", "reference", "expected"),
    [
        ("file://files/specs/v1/api.yaml", "pet.yaml", r"\\files\specs\v1\pet.yaml"),
        ("file://files/specs/v1/api.yaml", r"..\a b.yaml", r"\\files\specs\a b.yaml"),
        ("file:///C:/my%20specs/api.yaml", "%C3%A9.yaml", r"C:\my specs\é.yaml"),
        ("file:///C:/specs/api.yaml", r"D:\shared\pet.yaml", r"D:\shared\pet.yaml"),
        ("file:///C:/specs/api.yaml", r"\\files\s\pet.yaml", r"\\files\s\pet.yaml"),
        ("file:///C:/specs/api.yaml", "file://localhost/D:/p.yaml", r"D:\p.yaml"),
    ],
)
def test_a_reference_leads_to_its_path(base, reference, expected):
    assert str(uris.path_of(uris.join(base, reference), PureWindowsPath)) == expected


@pytest.mark.parametrize(
    ("url", "is_refused"),
    [
        ("file://FILES/Specs/other/pet.yaml", False),
        ("file:///D:/pet.yaml", False),
        ("file://files/private/pet.yaml", True),
        ("file://other/specs/pet.yaml", True),
        ("file:////other/specs/pet.yaml", True),
        ("file://///other/specs/pet.yaml", True),
        ("file:///%3F%3F/UNC/other/specs/pet.yaml", True),
    ],
)
def test_only_the_shares_of_allowed_folders_are_looked_at(url, is_refused):
    path = uris.path_of(url, PureWindowsPath)
    folders = [PureWindowsPath(r"\\files\specs\v1")]
    assert uris.is_on_other_share(path, folders) is is_refused


def test_a_folder_named_like_a_drive_is_a_folder_elsewhere():
    assert str(uris.path_of("file:///C:/pet.yaml", PurePosixPath)) == "/C:/pet.yaml"


def test_a_file_url_may_name_this_machine(folder):
    url = "file://localhost" + folder.write("pet.json", STRING)
    assert folder.load(with_schemas(Pet=ref(url))).schemas == {"Pet": STRING}

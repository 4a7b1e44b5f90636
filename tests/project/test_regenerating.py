import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.folders import contents
from tests.project.support import api, get, obj, ref
from tests.support.clients import write_spec

pytestmark = pytest.mark.slow

PETS = {"/pets": get("listPets", ref("Pet"))}
FIRST = api(PETS | {"/shops": get("listShops")}, Pet=obj("name"))
SECOND = api(PETS | {"/toys": get("listToys")}, Pet=obj("name", "age"))
THIRD = api(PETS, Pet=obj("colour"))


def written_at(folder):
    paths = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def test_unchanged_files_are_not_touched(home):
    home.generate(FIRST)
    before, texts = written_at(home.out), home.files()
    home.generate(SECOND)
    for path, stamp in written_at(home.out).items():
        is_same = texts.get(path.relative_to(home.out).as_posix()) == path.read_bytes()
        assert (before.get(path) == stamp) == is_same, path


def test_a_removed_group_leaves_no_folder(home):
    home.generate(FIRST)
    subprocess.run([sys.executable, "-m", "compileall", "-q", home.out], check=True)
    home.generate(SECOND)
    assert not (home.out / "api/shops").exists()


@pytest.mark.parametrize(
    "name", ["models/pet.py", "api/shops/list_shops.py", "py.typed"]
)
def test_a_hand_edit_stops_it_unless_forced(home, name):
    home.generate(FIRST)
    (home.out / "mine.py").write_text("mine")
    with (home.out / name).open("a") as file:
        file.write("# edited\n")
    before = home.files()
    for spec in (FIRST, SECOND):
        said = home.generate(spec, exit_code=2).stderr
        assert name in said and "--force" in said
    assert home.files() == before
    home.generate(SECOND, "--force")
    assert not any(b"# edited" in text for text in home.files().values())
    assert home.files()["mine.py"] == b"mine"


def test_force_spares_a_file_that_was_never_generated(home):
    home.generate(FIRST)
    (home.out / "api/toys").mkdir()
    (home.out / "api/toys/list_toys.py").write_text("mine")
    assert "in the way" in home.generate(SECOND, "--force", exit_code=2).stderr
    assert home.files()["api/toys/list_toys.py"] == b"mine"


def test_crlf_is_no_edit(home, cache):
    home.generate(FIRST)
    for name, text in home.files().items():
        (home.out / name).write_bytes(text.replace(b"\n", b"\r\n"))
    before = written_at(home.out)
    shutil.rmtree(cache)
    home.generate(FIRST, "--check")
    shutil.rmtree(cache)
    home.generate(FIRST)
    assert written_at(home.out) == before
    home.generate(SECOND)
    assert b"age" in home.files()["models/pet.py"]


def test_check_lists_the_stale_files_and_writes_nothing(home):
    assert (
        "missing: pets/client.py" in home.generate(FIRST, "--check", exit_code=1).stdout
    )
    assert not home.out.exists()
    home.generate(FIRST)
    assert "up to date" in home.generate(FIRST, "--check").stdout
    (home.out / "py.typed").write_text("edited")
    before = written_at(home.out)
    lines = home.generate(SECOND, "--check", exit_code=1).stdout.splitlines()
    assert {
        "edited: pets/py.typed",
        "missing: pets/api/toys/list_toys.py",
        "obsolete: pets/api/shops/list_shops.py",
        "outdated: pets/clientsmith.json",
        "outdated: pets/models/pet.py",
    } <= set(lines)
    assert not any("list_pets" in line for line in lines)
    assert written_at(home.out) == before


class Killed(BaseException):
    pass


def kill_at(patch, step):
    """As when the process dies: half a write, and no clean-up after it."""
    steps = itertools.count()

    def dying(real):
        def change(path, *arguments, **options):
            if (number := next(steps)) < step:
                return real(path, *arguments, **options)
            if number == step and real.__name__ == "write_bytes":
                real(path, arguments[0][: len(arguments[0]) // 2])
            raise Killed

        return change

    for name in ("write_bytes", "replace", "unlink", "rmdir"):
        patch.setattr(Path, name, dying(getattr(Path, name)))


def tree(folder):
    return contents(folder), sorted(p.relative_to(folder) for p in folder.rglob("*"))


@pytest.mark.parametrize(
    ("start", "then"),
    [(None, THIRD), (FIRST, SECOND), (FIRST, THIRD)],
    ids=["first run", "same spec", "newer spec"],
)
def test_an_interruption_at_any_step_loses_nothing(home, monkeypatch, start, then):
    home.out = Path("work/pets")
    home.out.mkdir(parents=True)
    (home.out / "mine.py").write_text("mine")
    if start:
        home.generate(start, "--pyproject")
    shutil.copytree("work", "start")
    home.generate(then, "--pyproject")
    expected = tree(Path("work"))
    for step in itertools.count():
        shutil.rmtree("work")
        shutil.copytree("start", "work")
        write_spec(Path(), SECOND)
        try:
            with monkeypatch.context() as patch:
                kill_at(patch, step)
                home.generate(None, "--pyproject")
            break
        except Killed:
            home.generate(then, "--pyproject")
        assert tree(Path("work")) == expected, step
    assert step > 20


def test_a_full_disk_is_an_error_and_leaves_no_temporary_file(home, monkeypatch):
    home.generate(FIRST)
    before = home.files()

    def fail(path, content):
        path.touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail)
    assert "No space" in home.generate(SECOND, exit_code=2).stderr
    assert home.files() == before


def test_the_pyproject_is_kept_fresh_and_never_taken_from_the_user(home):
    pyproject = Path("pyproject.toml")
    pyproject.write_text("mine")
    said = home.generate(FIRST, "--pyproject", "--force", exit_code=2).stderr
    assert "pyproject.toml is in the way" in said
    assert (pyproject.read_text(), home.out.exists()) == ("mine", False)

    pyproject.unlink()
    home.generate(FIRST, "--pyproject")
    home.generate(FIRST | {"info": {"title": "T", "version": "7.1.0"}}, "--pyproject")
    assert "7.1.0" in pyproject.read_text()

    pyproject.write_text("edited")
    assert "edited by hand" in home.generate(None, "--pyproject", exit_code=2).stderr
    home.generate(None, "--force")
    assert pyproject.read_text() == "edited"


def test_the_manifest_records_the_runtime(home):
    home.generate(FIRST)
    assert home.manifest()["runtime"] == "clientsmith_runtime"


def test_the_bytes_do_not_depend_on_seed_folder_or_locale(home):
    schemas = {
        name: obj("größe", "İ", *"abcde", x={"enum": [*"qwerty"]}) for name in "ABÇ"
    }
    spec = write_spec(
        Path.cwd(), api(FIRST["paths"], Pet={"oneOf": [*schemas.values()]}, **schemas)
    )
    results = []
    for seed, locale in (("1", "C.UTF-8"), ("2", "POSIX")):
        folder = Path(seed)
        folder.mkdir()
        settings = {"PYTHONHASHSEED": seed, "LC_ALL": locale, "TZ": f"UTC+{seed}"}
        command = [
            sys.executable,
            "-m",
            "clientsmith",
            "generate",
            spec,
            "--out",
            "pets",
        ]
        subprocess.run(command, cwd=folder, env=os.environ | settings, check=True)
        results.append(contents(folder))
    assert results[0] == results[1]


def test_a_file_in_place_of_a_parent_folder_is_named(home):
    spec = write_spec(Path(), FIRST)
    Path("src").write_text("mine")
    said = home.run("generate", spec, "--out", "src/pets", exit_code=2).stderr
    assert "src is a file" in said


def test_a_name_that_would_hide_a_module_is_pointed_out(home):
    spec = write_spec(Path(), FIRST | {"info": {"title": "Calendar", "version": "1"}})
    arguments = ("generate", spec, "--out", "app/calendar", "--runtime", "shared")
    assert "hide" in home.run(*arguments).stderr
    Path("app/__init__.py").touch()
    assert "hide" not in home.run(*arguments).stderr
    assert "clients/calendar_api" in home.run("init", spec).stdout

"""A project whose streams are just what `sync --discover` prints for a server's spec."""

import json
from pathlib import Path

from clientsmith import project as projects
from tests.support.clients import cli
from tests.sync.places import Place


class Discovered:
    """A project around a client that has been generated already."""

    def __init__(self, folder, package, spec_url):
        self.api, self._file = package.__name__, folder / "clientsmith.yaml"
        out = json.dumps(str(Path(package.__file__).parents[1]))
        head = f"format: 1\nout: {out}\napis:\n  {self.api}:\n    spec: {spec_url}\n"
        self._file.write_text(head, encoding="utf-8")
        self._file.write_text(head + self.run("--discover", self.api).stdout, "utf-8")
        streams = projects.read(self._file).streams
        self.names = {stream.operation: stream.name for stream in streams}

    def run(self, *arguments, exit_code=0):
        result = cli("sync", "--project", self._file, *arguments)
        assert result.exit_code == exit_code, result.output
        return result

    def sync(self, place, *arguments, exit_code=0):
        """Return each stream's report, by its name."""
        flags = ["--to", place.address, "--json"]
        report = json.loads(self.run(*arguments, *flags, exit_code=exit_code).stdout)
        return {each["stream"]: each for each in report["streams"]}


def three_places(folder, postgres):
    addresses = folder / "a.sqlite", folder / "a.duckdb", postgres.create_database()
    return [Place(address) for address in addresses]


def changes(report):
    return report["added"], report["changed"], report["deleted"]

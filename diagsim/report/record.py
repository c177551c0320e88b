"""The record that a scenario's results keep of themselves, for the index and for later runs."""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from diagsim.scenario.model import Scenario

RECORD, REPORT = "run.json", "report.html"
FORMAT = 1


@dataclass(frozen=True)
class Record:
    """The keys of run.json. Those with a default are missing from the oldest records."""

    name: str
    description: str
    findings: dict[str, list[str]]
    decisions: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    origin: list[str] | None = None  # See `origin_of`.
    files: dict[str, str] | None = None  # The digest of each table and figure that was written.

    @classmethod
    def read(cls, folder: Path) -> Record | None:
        """The record in a folder. Another program's file of that name counts as none."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            keys = json.loads((folder / RECORD).read_bytes())
            if keys["format"] == FORMAT:
                return cls(**{own.name: keys[own.name] for own in fields(cls) if own.name in keys})
        return None

    def as_json(self, version: str, command: str) -> str:
        keys = {"format": FORMAT, "version": version, "command": command, **asdict(self)}
        return json.dumps(keys, indent=2) + "\n"

    def is_of(self, scenario: Scenario, folder: Path) -> bool:
        """Whether these are results of this scenario, perhaps before it was edited or moved."""
        if self.origin is None:
            return self.name == scenario.name or scenario.source.file is None
        return bool(set(self.origin) & set(origin_of(scenario, folder)))

    def own_files(self, folder: Path) -> dict[str, str]:
        """The digests of the tables and figures in the folder that are as diagsim wrote them."""
        present = {path.name: path for path in folder.iterdir() if path.is_file()}
        if self.files is not None:
            written = {name: own for name, own in self.files.items() if name in present}
            return {name: own for name, own in written.items() if digest(present[name]) == own}
        # The oldest records list none, but their report names each.
        page = present[REPORT].read_text("utf-8", "replace") if REPORT in present else ""
        marks = {".csv": "<summary>{}.csv", ".png": '<img alt="{}"'}
        return {
            name: digest(path)
            for name, path in present.items()
            if path.suffix in marks and marks[path.suffix].format(path.stem) in page
        }


def origin_of(scenario: Scenario, folder: Path) -> list[str]:
    """Digests of what tells a scenario from its namesakes, which give away no path.

    They are of its file's place, as seen from its results, and of all that its files hold. A
    scenario with no file has only its name.
    """
    source = scenario.source
    if source.file is None:
        return [digest(scenario.name.encode())]
    place = (source.folder / source.file.name).resolve()
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        place = Path(os.path.relpath(place, folder.resolve()))
    contents = b"".join(source.digest(str(path)) for path in scenario.inputs)
    return [digest(os.fsencode(place.as_posix())), digest(contents)]


def digest(content: Path | bytes) -> str:
    data = content.read_bytes() if isinstance(content, Path) else content
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]  # Git may add the \r.

"""What differs on Windows, with its refusals imitated."""

import errno
import os
from pathlib import Path

import pytest

from diagsim import InputError
from diagsim.common.files import move_all, reading, writing

SMALL = "horizon: 100\ncomponents: [{id: a, mttf: 10}]"


@pytest.fixture
def windows(monkeypatch, tmp_path):
    monkeypatch.setattr("diagsim.common.files.ON_WINDOWS", True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def open_in_excel(windows, monkeypatch):
    """The names of files that can be read, but not written, moved or replaced."""
    names, real_open, real_replace = set(), Path.open, Path.replace

    def refuse(*paths):
        if any(path.name in names and path.exists() for path in paths):
            raise PermissionError(errno.EACCES, "Permission denied")

    def open_(path, mode="r", *others, **options):
        refuse(*([] if mode in ("r", "rb") else [path]))
        return real_open(path, mode, *others, **options)

    monkeypatch.setattr(Path, "open", open_)
    monkeypatch.setattr(
        Path, "replace", lambda old, new: refuse(old, new) or real_replace(old, new)
    )
    return names


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_wildcards_are_expanded_and_brackets_are_none(cli, write, windows):
    for name in "b[1].yaml", "a[1].yaml", "c1.yaml":
        write("components: [a]", name)
    assert list(cli("run", "*[1].yaml", "--json").json["scenarios"]) == ["a[1]", "b[1]"]
    assert "*.yml: no such file" in cli("run", "*.yml").err


@pytest.mark.parametrize("name", ["a.csv", "a_causes.csv", "report.html", "index.html"])
def test_an_open_result_is_found_before_any_work(cli, write, open_in_excel, monkeypatch, name):
    Path("results/scenario").mkdir(parents=True)
    folder = Path("results" if name == "index.html" else "results/scenario")
    (folder / name).write_text('<meta name="generator" content="diagsim">')
    open_in_excel.add(name)
    monkeypatch.setattr("diagsim.api.run.start_workers", None)
    done = cli("run", write(SMALL + "\nexperiments: [{kind: availability, name: a}]"))
    assert done.status == 2
    assert f"{name}: cannot write" in done.err
    assert "has it open. Close it" in done.err


def test_an_open_file_of_the_users_own_is_no_obstacle(cli, write, open_in_excel):
    Path("results/scenario").mkdir(parents=True)
    write("mine", "results/scenario/notes.csv")
    open_in_excel.add("notes.csv")
    assert cli("run", write("components: [a]")).status == 0


def test_an_open_output_is_found_before_another_is_replaced(cli, write, open_in_excel):
    first, second = write("earlier", "first.csv"), write("earlier", "second.csv")
    open_in_excel.add(second.name)
    done = cli("simulate", write(SMALL), "--faults-out", first, "--out", second)
    assert (done.status, first.read_text()) == (2, "earlier")
    assert "has it open. Close it" in done.err


def test_a_file_opened_at_the_last_moment_leaves_the_folder_as_it_was(write, open_in_excel):
    for folder, names in ("new", "abc"), ("old", "ac"):
        Path(folder).mkdir()
        for name in names:
            write(folder, f"{folder}/{name}.csv")
    before = contents(Path("old"))
    open_in_excel.add("c.csv")
    with pytest.raises(InputError, match=r"c\.csv: cannot write.*has it open"):
        move_all(sorted(Path("new").iterdir()), Path("old"))
    assert contents(Path("old")) == before


@pytest.mark.parametrize("doing", [reading, writing])
@pytest.mark.parametrize(
    ("code", "ending"),
    [
        (errno.ENOSPC, "Free some space, or choose another place."),
        (errno.EACCES, "Check its permissions, and its folder's."),
        (errno.EROFS, "Choose a place that can be written to."),
        (errno.ENAMETOOLONG, "Choose a shorter name."),
        (errno.EIO, f"{os.strerror(errno.EIO)}."),
    ],
)
def test_advice_fits_the_cause(tmp_path, doing, code, ending):
    with pytest.raises(InputError) as raised, doing(tmp_path / "a.csv"):
        raise OSError(code, os.strerror(code))
    assert str(raised.value).endswith(ending)

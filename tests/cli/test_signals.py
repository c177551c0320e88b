"""Commands that are told to stop while they write."""

import signal
import subprocess
import sys
import time

import pytest

from tests.helpers import SCENARIOS

# Stands in for a command, so that a signal comes at a known point.
SCRIPT = """
import contextlib, os, signal, time
from pathlib import Path
from diagsim.cli import main, signals
from diagsim.common import files

def wait():
    for _ in range(3000):
        time.sleep(0.01)
{}
def execute(words):
    with contextlib.suppress(KeyboardInterrupt):  # As typer does.
        return command(words)
main.execute = execute
main.main([])
"""
WRITING = """
def command(_):
    with files.atomic("old.csv") as draft, draft.open("w") as file:
        opened.append(file)
        os.kill(os.getpid(), signal.{})
        wait()
opened = []
"""
AS_ON_WINDOWS = """
def unlink(path, real=Path.unlink):
    if not opened[0].closed:
        raise PermissionError(13, "in use")
    real(path)
Path.unlink = unlink
"""


def run(folder, command, **options):
    (folder / "old.csv").write_text("earlier")
    script = SCRIPT.format(command)
    return subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, **options
    )


def texts(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def heed_all():
    for number in signal.SIGHUP, signal.SIGQUIT:
        signal.signal(number, signal.SIG_DFL)


def test_ctrl_c_stops_a_long_run_and_leaves_the_old_file(tmp_path):
    (tmp_path / "faults.csv").write_text("earlier")
    words = [SCENARIOS / "radio_link.yaml", "--runs", "100000000", "--faults-out", "faults.csv"]
    process = subprocess.Popen(
        [sys.executable, "-m", "diagsim", "simulate", *words], cwd=tmp_path, stderr=subprocess.PIPE
    )
    sightings = 0  # The first may be of the trial whether the folder can be written to.
    while sightings < 2 and process.poll() is None:
        sightings += any(tmp_path.glob(".draft-*"))
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert texts(tmp_path) == {"faults.csv": "earlier"}


@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM", "SIGQUIT"])
def test_no_signal_to_stop_leaves_a_draft(tmp_path, name):
    done = run(tmp_path, WRITING.format(name), preexec_fn=heed_all)
    assert done.returncode == 128 + getattr(signal, name)
    assert texts(tmp_path) == {"old.csv": "earlier"}


def test_under_nohup_a_hang_up_is_ignored(tmp_path):
    command = WRITING.format("SIGHUP").replace("wait()", "file.write('new'); return 0")
    done = run(tmp_path, command, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    assert (done.returncode, texts(tmp_path)) == (0, {"old.csv": "new"})


def test_a_draft_that_cannot_go_while_open_is_closed_first(tmp_path):
    done = run(tmp_path, WRITING.format("SIGINT") + AS_ON_WINDOWS)
    assert (done.returncode, texts(tmp_path)) == (130, {"old.csv": "earlier"})
    assert done.stderr.endswith(b"No file was left half-written.\n")


def test_a_draft_that_stays_open_is_named(tmp_path):
    stuck = "signals.SECONDS_TO_CLOSE_FILES = 0.01\nwait = lambda: time.sleep(30)"
    done = run(tmp_path, WRITING.format("SIGINT") + AS_ON_WINDOWS + stuck)
    (draft,) = tmp_path.glob(".draft-*")
    assert done.returncode == 130
    assert f"Delete the unfinished {draft}" in done.stderr.decode()


def test_a_signal_waits_until_a_folder_is_replaced_whole(tmp_path):
    command = """
def new_files(draft):
    for name in "old.csv", "other.csv":
        (draft / name).write_text("new")
        yield draft / name
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.2)

def command(_):
    with files.draft_beside(Path("new")) as draft:
        draft.mkdir()
        files.move_all(new_files(draft), Path())
        wait()
"""
    assert run(tmp_path, command).returncode == 130
    assert texts(tmp_path) == {"old.csv": "new", "other.csv": "new"}

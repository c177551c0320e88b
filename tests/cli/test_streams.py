"""Commands whose standard streams are closed, full or unread."""

import errno
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from diagsim.cli.app import COMMANDS
from diagsim.cli.main import execute
from diagsim.cli.streams import OutputLost, prepare_streams
from tests.helpers import SCENARIOS

LINK = str(SCENARIOS / "radio_link.yaml")
PRINTING = [["--help"], ["--version"], ["schema"], ["example"], ["check", LINK, "--json"]]


def run(arguments, close=None, unbuffered="", **streams):
    return subprocess.run(
        [sys.executable, "-m", "diagsim", *arguments],
        preexec_fn=None if close is None else lambda: os.close(close),
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
    )


@pytest.fixture
def unread():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("arguments", PRINTING, ids=lambda words: words[0])
def test_an_unread_pipe_ends_quietly_and_a_closed_output_with_its_cause(arguments, unread):
    done = run(arguments, stdout=unread)
    assert (done.returncode, done.stderr) == (141, b"")
    done = run(arguments, close=1)
    assert done.returncode == 2
    assert done.stderr == b"Error: cannot write the output: Bad file descriptor.\n"


def test_an_unbuffered_output_ends_likewise(unread):
    done = run(["--help"], stdout=unread, unbuffered="1")
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_meets_an_unread_pipe(command, unread, monkeypatch):
    with open(unread, "w", closefd=False) as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        for name in "stdin", "stderr":
            patch.setattr(sys, name, io.TextIOWrapper(io.BytesIO()))
        prepare_streams()
        assert execute([command, "--help"]) == 141


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full here")
def test_a_full_standard_output_ends_cleanly():
    with Path("/dev/full").open("w") as full:
        done = run(["check", LINK], stdout=full)
    assert done.returncode == 2
    assert done.stderr == b"Error: cannot write the output: No space left on device.\n"


@pytest.mark.parametrize(
    ("arguments", "status"), [(["--version"], 0), (["--wrong"], 2), (["example", "wrong"], 2)]
)
def test_lost_messages_do_not_change_the_status(arguments, status, unread):
    for done in run(arguments, close=2), run(arguments, stderr=unread):
        assert (done.returncode, bool(done.stdout)) == (status, status == 0)


def test_a_closed_input_is_one_that_has_ended(write):
    done = run(["diagnose", write("components: [a, b]\ntests: [{id: t, covers: a}]")], close=0)
    assert done.returncode == 2
    assert b"the input ended before the fault was found" in done.stderr


@pytest.mark.parametrize("on_windows", [True, False])
def test_windows_has_its_own_error_for_an_unread_pipe(monkeypatch, on_windows):
    monkeypatch.setattr("diagsim.common.files.ON_WINDOWS", on_windows)
    assert OutputLost(OSError(errno.EINVAL, "Invalid argument")).reader_left == on_windows

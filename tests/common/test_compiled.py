import os
import subprocess
import sys

import pytest

from diagsim.common.imports import imported_files

CALLER = """
from diagsim.common.compiled import entry_point
from toy.rule import rule

@entry_point
def answer():
    return rule()
"""
RULE = "from diagsim.common.compiled import inlined\n@inlined\ndef rule():\n    return {}\n"
SCRIPT = "import toy.caller; print(toy.caller.answer())"


def package(folder, value):
    (folder / "toy").mkdir(exist_ok=True)
    (folder / "toy/caller.py").write_text(CALLER)
    (folder / "toy/rule.py").write_text(RULE.format(value))


def start(folder, script=SCRIPT):
    settings = {
        **os.environ,
        "NUMBA_CACHE_DIR": str(folder / "cache"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    return subprocess.Popen(
        [sys.executable, "-c", script], cwd=folder, env=settings, stdout=subprocess.PIPE
    )


def answer(process):
    return int(process.communicate()[0])


def test_a_change_in_a_called_file_is_noticed_and_old_caches_go(tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/caller.py").write_text(CALLER)
    for value in range(5):
        (tmp_path / "toy/rule.py").write_text(RULE.format(value))
        assert answer(start(tmp_path)) == value
    assert len(list((tmp_path / "cache/diagsim/toy.caller").iterdir())) == 3


def test_first_runs_at_once_leave_one_usable_cache(tmp_path):
    package(tmp_path, 7)
    assert list(map(answer, [start(tmp_path) for _ in range(3)])) == [7, 7, 7]
    (code,) = (tmp_path / "cache").rglob("*.nbc")
    written = code.stat().st_mtime_ns
    assert answer(start(tmp_path)) == 7
    assert code.stat().st_mtime_ns == written


def test_it_runs_with_nowhere_to_keep_a_cache(tmp_path):
    package(tmp_path, 3)
    (tmp_path / "cache").write_text("a file, so that no folder can be made")
    assert answer(start(tmp_path)) == 3


def test_a_changed_constant_in_a_subfolder_is_noticed_and_an_unused_file_is_not(tmp_path):
    package(tmp_path, "SIZE")
    with (tmp_path / "toy/rule.py").open("a") as rule:
        rule.write("from toy.deep.sizes import SIZE\n")
    (tmp_path / "toy/deep").mkdir()
    for value, unused in (1, "a"), (2, "a"), (2, "b"):
        (tmp_path / "toy/deep/sizes.py").write_text(f"SIZE = {value}")
        (tmp_path / "toy/unused.py").write_text(f"import numba as {unused}")
        assert answer(start(tmp_path)) == value
    assert len(list((tmp_path / "cache").rglob("*.nbc"))) == 2


@pytest.mark.parametrize(
    "statement",
    [
        "import toy.deep.sizes",
        "import os, toy.deep.sizes as sizes",
        "from toy.deep import sizes",
        "from toy.deep import (\n    other,\n    sizes as s,\n)",
        "from toy.deep import SIZE",
        "from ..deep.sizes import *",
        "from . import between",
        "def late():\n    from toy.deep.sizes import SIZE",
    ],
)
def test_every_way_to_import_is_followed(tmp_path, statement):
    files = {
        "toy/kernel/caller.py": f"import numpy\n{statement}\n",
        "toy/kernel/between.py": "from toy.kernel import caller\nfrom .. import deep",
        "toy/deep/__init__.py": "from .sizes import SIZE",
        "toy/deep/sizes.py": "SIZE = 1",
        "toy/deep/unused.py": "",
        "numpy.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    found = {path.stem for path in imported_files(tmp_path / "toy/kernel/caller.py", "toy.kernel")}
    assert found - {"__init__", "between"} == {"caller", "sizes"}


def test_only_our_own_compiling_is_announced_and_a_users_function_needs_no_module(tmp_path):
    package(tmp_path, 5)
    script = """
import logging, sys, numba, toy.caller
logging.getLogger("diagsim").addHandler(logging.StreamHandler(sys.stdout))
logging.getLogger("diagsim").setLevel("INFO")
names = {}
exec("def own(): return 4", names)
names["own"].__module__ = None
print(numba.njit(names["own"])())
print(toy.caller.answer())
"""
    first, second = (start(tmp_path, script).communicate()[0].splitlines() for _ in range(2))
    assert first == [b"4", b"Compiling for this machine. Later runs reuse it.", b"5"]
    assert second == [b"4", b"5"]

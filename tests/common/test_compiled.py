import os
import subprocess
import sys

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


def start(folder):
    settings = {
        **os.environ,
        "NUMBA_CACHE_DIR": str(folder / "cache"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    return subprocess.Popen(
        [sys.executable, "-c", SCRIPT], cwd=folder, env=settings, stdout=subprocess.PIPE
    )


def answer(process):
    return int(process.communicate()[0])


def test_a_change_in_a_called_file_is_noticed_and_old_caches_go(tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/caller.py").write_text(CALLER)
    for value in range(5):
        (tmp_path / "toy/rule.py").write_text(RULE.format(value))
        assert answer(start(tmp_path)) == value
    assert len(list((tmp_path / "cache/diagsim/toy").iterdir())) == 3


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

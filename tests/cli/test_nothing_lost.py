import os
import resource
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import diagsim
from tests.helpers import SCENARIOS

COMMAND = [sys.executable, "-m", "diagsim"]
LINK = str(SCENARIOS / "radio_link.yaml")
SMALL = (
    "horizon: 100\ncomponents: [{id: a, mttf: 10}, {id: b, mttf: 10}]\ntests: [{id: t, "
    "covers: a}]\n"
)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_running_twice_changes_no_file(write, tmp_path):
    path = write(
        SMALL + "experiments: [{kind: availability, runs: 50}, {kind: learning_curve, repeats: 3}]"
    )
    diagsim.run(path, out=tmp_path / "out", workers=1)
    first = contents(tmp_path / "out")
    diagsim.run(path, out=tmp_path / "out", workers=2)
    assert contents(tmp_path / "out") == first
    curve = pd.read_csv(tmp_path / "out/scenario/learning_curve.csv")
    assert list(curve) == ["learner", "training_faults", "tests", "low", "high"]
    assert len(curve) == curve.learner.nunique() * curve.training_faults.nunique() > 1
    assert list(curve.tests) == pytest.approx([1] * len(curve))  # One test tells the two apart.


def test_a_failed_run_leaves_the_earlier_results_whole(write, tmp_path, monkeypatch):
    diagsim.run(write(SMALL), out=tmp_path / "out")
    (tmp_path / "out/scenario/mine.txt").write_text("a user's notes")
    before = contents(tmp_path / "out")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("diagsim.report.pages.render", lambda *_, **__: 1 / 0)
        diagsim.run(write(SMALL), out=tmp_path / "out", seed=2)
    assert contents(tmp_path / "out") == before
    diagsim.run(write(SMALL), out=tmp_path / "out", seed=2)
    assert contents(tmp_path / "out").keys() == before.keys()


@pytest.mark.parametrize(
    "arguments",
    [
        "learn i.csv f.csv --out i.csv",
        "learn i.csv f.csv --out link.csv",
        "compare i.csv f.csv --out ./f.csv",
        "network i.csv --target id --out i.csv",
        "simulate s.yaml --faults-out i.csv",
        "simulate s.yaml --faults-out new.csv --states-out new.csv",
        "optimize s.yaml --out i.csv",
        "run s.yaml --out .",
    ],
)
def test_no_command_overwrites_an_input_or_a_strangers_page(
    cli, write, tmp_path, monkeypatch, arguments
):
    monkeypatch.chdir(tmp_path)
    for name, text in {
        "i.csv": "id,mttf\na,5\n",
        "f.csv": "component\na\n",
        "s.yaml": "horizon: 9\ncomponents: i.csv",
        "index.html": "mine",
    }.items():
        write(text, name)
    (tmp_path / "link.csv").symlink_to("f.csv")
    before, done = contents(tmp_path), cli(*arguments.split())
    assert done.status == 2
    said = "will not replace it" if arguments.startswith("run") else "already uses that file"
    assert said in done.err
    assert contents(tmp_path) == before


def test_run_does_not_overwrite_a_table_that_the_scenario_reads(cli, write, tmp_path):
    (tmp_path / "s").mkdir()
    table = write("id,mttf\na,5\n", "s/availability.csv")
    done = cli(
        "run", write("horizon: 9\ncomponents: s/availability.csv", "s.yaml"), "--out", tmp_path
    )
    assert (done.status, table.read_text()) == (2, "id,mttf\na,5\n")
    assert "availability.csv: this command already uses that file" in done.err


def test_a_files_name_cannot_lead_outside_the_results(cli, write, tmp_path):
    done = cli("run", write(SMALL, "...yaml"), "--out", tmp_path / "out")
    assert done.status == 2
    assert "'..' cannot be the name of its results' folder" in done.err
    assert len(list(tmp_path.iterdir())) == 1


def test_example_does_not_overwrite_an_edited_file(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("example", "radio_link").status == cli("example", "radio_link").status == 0
    (tmp_path / "radio_link.yaml").write_text("mine")
    done = cli("example", "radio_link")
    assert done.status == 2
    assert "radio_link.yaml: exists and differs from the example" in done.err
    assert (tmp_path / "radio_link.yaml").read_text() == "mine"


def test_a_full_disk_ends_cleanly_and_leaves_the_old_file(tmp_path):
    diagsim.simulate(LINK, runs=1)  # So that the limit below does not meet the compile cache.
    (tmp_path / "faults.csv").write_text("earlier")
    done = subprocess.run(
        [*COMMAND, "simulate", LINK, "--faults-out", "faults.csv"],
        cwd=tmp_path,
        capture_output=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # The limit would cut that short too.
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert done.returncode == 2
    assert b"faults.csv: cannot write" in done.stderr
    assert contents(tmp_path) == {tmp_path / "faults.csv": b"earlier"}


def test_help_imports_no_heavy_library():
    script = (
        "import sys; import diagsim.cli.main; print({'numpy', 'pydantic', "
        "'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"


def test_run_experiments_takes_files_and_options(tmp_path):
    shutil.copy(SCENARIOS / "sixteen_components.yaml", tmp_path)
    subprocess.run(
        [
            sys.executable,
            SCENARIOS.parent / "run_experiments.py",
            "sixteen_components.yaml",
            "--out",
            "o",
        ],
        cwd=tmp_path,
        check=True,
    )
    assert [path.name for path in sorted((tmp_path / "o").iterdir())] == [
        "index.html",
        "sixteen_components",
    ]

"""The folder of results holds other programs' files too, and no result may replace another."""

import json

import openpyxl
import pytest

import diagsim
from diagsim.report.folder import write_index


def test_the_index_lists_only_finished_records_of_its_own_format(tmp_path):
    record = {"format": 1, "description": "", "findings": {"a": ["A finding."]}}
    for folder, text in {
        "ours": json.dumps(record | {"name": "Listed"}),
        "later": json.dumps(record | {"name": "Unlisted", "format": 2}),
        ".draft-0a": json.dumps(record | {"name": "Unlisted"}),
        "no page": json.dumps(record | {"name": "Unlisted"}),
        "list": "[]",
        "broken": "{",
    }.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "run.json").write_text(text)
        (tmp_path / folder / "report.html").touch()
    (tmp_path / "no page/report.html").unlink()
    write_index(tmp_path)
    index = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert (index.count("<h2>"), "Listed" in index, "A finding." in index) == (1, True, True)


def test_two_experiments_may_not_write_one_file(tmp_path):
    experiments = [
        {"kind": "description_length", "name": name, "faults": {"a": 3}}
        for name in ("bits", "bits_nodes")
    ]
    components = [{"id": name, "attributes": {"kind": name}} for name in "ab"]
    with pytest.raises(diagsim.InputError, match=r"two of them would write bits_nodes\.csv"):
        diagsim.run({"components": components, "experiments": experiments}, out=tmp_path)
    assert not list(tmp_path.iterdir())


def scenario_text(*names, more=""):
    listed = ", ".join(
        f"{{kind: description_length, name: {own}, faults: {{a: 3}}}}" for own in names
    )
    parts = "parts: {p: {mttf: 99, stock: 1, turnaround: {distribution: fixed, value: 9}, cost: 1}}"
    return f"horizon: 999\n{parts}\ncomponents: [{{id: a, part: p}}]\nexperiments: [{listed}{more}]"


@pytest.fixture
def undrawn(monkeypatch):
    """Figures take most of a small run's time."""
    monkeypatch.setattr("diagsim.report.sections.Experiment.figures", lambda _: {})
    monkeypatch.setattr("diagsim.report.diagrams.scenario_graphs", lambda _: [])


def names_in(folder):
    return {path.name for path in folder.iterdir()} - {"report.html", "run.json", "tables.xlsx"}


def test_a_rerun_removes_only_its_own_files_of_experiments_that_are_gone(write, tmp_path, undrawn):
    folder = tmp_path / "out/scenario"
    diagsim.run(write(scenario_text("old", "new")), out=folder.parent)
    (folder / "old_notes.csv").write_text("mine")
    (folder / "old_nodes.csv").write_text("edited")
    diagsim.run(write(scenario_text("new")), out=folder.parent)
    tables = ["new", "new_faults", "new_nodes"]
    assert names_in(folder) == {f"{own}.csv" for own in (*tables, "old_notes", "old_nodes")}
    assert openpyxl.load_workbook(folder / "tables.xlsx").sheetnames == tables


def test_a_result_that_is_now_an_input_stays(write, tmp_path, undrawn):
    diagsim.run(write(scenario_text("old")), out=tmp_path / "out")
    reading = "experiments: [{kind: network, table: out/scenario/old_faults.csv, target: faults}]"
    diagsim.run(write(reading), out=tmp_path / "out")
    assert {own for own in names_in(tmp_path / "out/scenario") if "old" in own} == {
        "old_faults.csv"
    }


def test_a_record_cannot_have_a_file_outside_its_folder_removed(write, tmp_path, undrawn):
    diagsim.run(write(scenario_text("old")), out=tmp_path / "out")
    record, outside = tmp_path / "out/scenario/run.json", tmp_path / "out/old.csv"
    (tmp_path / "out/scenario/old.csv").rename(outside)
    record.write_text(record.read_text().replace('"old.csv"', '"../old.csv"'))
    diagsim.run(write(scenario_text("new")), out=tmp_path / "out")
    assert outside.exists()


def test_an_edited_workbook_is_not_replaced(write, tmp_path, undrawn):
    diagsim.run(path := write(scenario_text("bits")), out=tmp_path)
    (tmp_path / "scenario/tables.xlsx").write_text("my sums")
    with pytest.raises(diagsim.InputError, match=r"tables\.xlsx: this is not as diagsim wrote it"):
        diagsim.run(path, out=tmp_path)


def test_a_namesake_never_replaces_a_report_but_an_edit_or_a_move_does(write, tmp_path, undrawn):
    out = tmp_path / "out"
    for site in "north", "south":
        (tmp_path / site).mkdir()
        write("components: units.csv", f"{site}/plant.yaml")
        write(f"id\n{site}", f"{site}/units.csv")
    diagsim.run(tmp_path / "north/plant.yaml", out=out)
    for namesake in tmp_path / "south/plant.yaml", {"name": "plant", "components": ["a"]}:
        with pytest.raises(diagsim.InputError, match="holds the report of another scenario"):
            diagsim.run(namesake, out=out)
    diagsim.run(write("name: Edited\ncomponents: units.csv", "north/plant.yaml"), out=out)
    diagsim.run((tmp_path / "north").rename(tmp_path / "moved") / "plant.yaml", out=out)
    assert "Edited" in (out / "index.html").read_text(encoding="utf-8")


def test_a_failing_experiment_costs_only_its_own_results(cli, write, tmp_path, undrawn):
    out = tmp_path / "out"
    diagsim.run(write(scenario_text("search")), out=out)
    failing = write(scenario_text("bits", more=", {kind: frontier, name: search, effort: 1e-9}"))
    done = cli("run", failing, write(scenario_text("bits"), "later.yaml"), "--out", out)
    assert done.status == 2
    assert "scenario.yaml, line 4: experiments[1]: horizon: the search" in done.err
    assert "raise `experiments.search.effort`" in done.err
    assert "All else was written" in done.err
    assert {"bits.csv", "search.csv"} < names_in(out / "scenario")
    assert "bits.csv" in names_in(out / "later")
    page = (out / "scenario/report.html").read_text(encoding="utf-8")
    assert "<code>experiments.search.effort</code>" in page
    assert "These experiments failed: search." in (out / "index.html").read_text(encoding="utf-8")
    diagsim.run(write(scenario_text("bits")), out=out)
    assert "search.csv" not in names_in(out / "scenario")


def test_a_crash_is_raised_after_the_rest_is_written(write, tmp_path, undrawn, monkeypatch):
    diagsim.run(write(scenario_text("bits"), "first.yaml"), out=tmp_path)
    earlier = (tmp_path / "first/report.html").read_bytes()
    monkeypatch.setattr("diagsim.experiments.description_length.run", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        diagsim.run(tmp_path / "first.yaml", write("components: [a]"), out=tmp_path, seed=2)
    assert (tmp_path / "first/report.html").read_bytes() == earlier
    assert (tmp_path / "scenario/report.html").exists()


def test_a_vast_table_is_linked_to_and_left_out_of_the_workbook(
    write, tmp_path, undrawn, monkeypatch
):
    for module in "folder", "page_tables":
        monkeypatch.setattr(f"diagsim.report.{module}._MOST_CELLS", 3)
    (run,) = diagsim.run(write(scenario_text("bits")), out=tmp_path).scenarios.values()
    assert openpyxl.load_workbook(run.report.with_name("tables.xlsx")).sheetnames == ["bits_faults"]
    assert 'href="./bits_nodes.csv"' in run.report.read_text(encoding="utf-8")

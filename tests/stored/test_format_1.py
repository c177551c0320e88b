"""What version 0.1.0 read and wrote still opens whole. Never edit the files in format_1."""

import shutil
from pathlib import Path

import pytest

import diagsim

STORED = Path(__file__).parent / "format_1"


def test_a_stored_scenario_means_what_it_did():
    """Each value is the one that version 0.1.0 read."""
    station = diagsim.load(STORED / "station.yaml")
    assert (station.name, station.description) == ("Pump station", "Two pumps behind a valve")
    assert (station.horizon, station.crews) == (8760, 1)
    assert [
        (name, p.life.kind, p.life.scale, p.replace_time.mean, p.turnaround.mean, p.stock, p.cost)
        for name, p in station.parts.items()
    ] == [
        ("pump", "weibull", 2400, 4, 336, 1, 900),
        ('3.5" valve', "exponential", 5000, 4, 336, 1, 50),
    ]
    assert [(c.id, c.part, c.attributes, round(c.probability, 9)) for c in station.components] == [
        ("007", '3.5" valve', {"Make": "Acme"}, 0.175389984),
        ("P1", "pump", {"Make": "Müller"}, 0.412305008),
        ("P2", "pump", {"Make": "Acme"}, 0.412305008),
    ]
    valve, pumps = station.structure.members
    assert (station.structure.k, valve, pumps.k, pumps.members) == (2, 0, 1, (1, 2))
    assert [(t.id, list(t.covers), t.cost, t.instruction) for t in station.tests] == [
        ("flow", [0, 1], 1, "Read the gauge"),
        ("NO", [2], 1, ""),
    ]
    assert [(s.name, s.systems, s.stock, s.shipping.mean) for s in station.sites] == [
        ("north", 2, {"pump": 1}, 24)
    ]
    assert [(e.label, e.faults) for e in station.experiments] == [
        ("bits", {"007": 1, "P1": 30, "P2": 2})
    ]


def test_a_run_into_stored_results_keeps_and_indexes_them(tmp_path):
    out = shutil.copytree(STORED / "results", tmp_path / "results")
    index = diagsim.run(STORED / "station.yaml", out=out).index.read_text(encoding="utf-8")
    stored, kept = (
        {path.name: path.read_bytes() for path in (folder / "drive").iterdir()}
        for folder in (STORED / "results", out)
    )
    assert kept == stored
    for text in (
        '<a href="./drive/report.html">Old drive</a>',
        "A fuse and a motor",
        "The shortest tree (proven) takes 7.453 bits, and has 2 groups.",
        '<a href="./station/report.html">Pump station</a>',
    ):
        assert text in index


def test_a_stored_report_is_known_as_diagsims_own_and_is_replaced(tmp_path):
    out = shutil.copytree(STORED / "results", tmp_path / "results")
    diagsim.run({"name": "drive", "description": "Anew", "components": ["a"]}, out=out)
    assert "Anew" in (out / "drive/report.html").read_text(encoding="utf-8")


def test_a_stored_report_gives_way_only_to_its_own_scenario_and_loses_its_old_files(
    write, tmp_path
):
    out = shutil.copytree(STORED / "results", tmp_path / "results")
    (out / "drive/bits_mine.csv").write_text("mine")
    with pytest.raises(diagsim.InputError, match="another scenario, 'Old drive'"):
        diagsim.run(write("components: [a]", "drive.yaml"), out=out)
    diagsim.run(write("name: Old drive\ncomponents: [a]", "drive.yaml"), out=out)
    left = {path.name for path in (out / "drive").iterdir()}
    assert left == {"bits_mine.csv", "report.html", "run.json"}

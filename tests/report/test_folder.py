"""The folder of results holds other programs' files too, and no result may replace another."""

import json

import pytest

import diagsim
from diagsim.report.folder import write_index


def test_the_index_lists_only_finished_records_of_its_own_format(tmp_path):
    record = {"format": 1, "description": "", "findings": {"a": ["A finding."]}}
    for folder, text in {
        "ours": json.dumps(record | {"name": "Listed"}),
        "later": json.dumps(record | {"name": "Unlisted", "format": 2}),
        ".draft-0a": json.dumps(record | {"name": "Unlisted"}),
        "list": "[]",
        "broken": "{",
    }.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "run.json").write_text(text)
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

"""A folder of the records that the troubleshooter page saves, read as a fault log."""

import pandas as pd
import pytest

import diagsim

HEADER = "job,time,saved,equipment,component,replaced,note"
INVENTORY = pd.DataFrame({"id": ["P1", "P2", "=P3"]})


def record(job, day, *parts, saved="2025-06-01T00:00:00.000Z", equipment="Pumps"):
    """Each part is the faulty component, if any, and the one that was replaced."""
    time = f"2025-03-{day:02}T{day % 24:02}:10:00+01:00"
    rows = [f'{job},{time},{saved},{equipment},{part},"a, b\nc"' for part in parts or [","]]
    return "\ufeff" + "\r\n".join([HEADER, *rows, ""])


@pytest.fixture
def folder(tmp_path):
    def make(**files):
        (tmp_path / "jobs/ann").mkdir(parents=True)
        for name, text in files.items():
            (tmp_path / "jobs/ann" / f"{name}.csv").write_bytes(text.encode())
        return tmp_path / "jobs"

    return make


def faults_in(jobs, **options):
    learned = diagsim.learn(INVENTORY, jobs, **options)
    return learned.ranking.set_index("id")["faults"].to_dict(), " ".join(learned.notes)


def test_only_parts_that_were_faulty_count(folder):
    jobs = folder(a=record("a", 1, ",P1", "P2,P2"), b=record("b", 9), c=record("c", 20, "'=P3,x"))
    faults, notes = faults_in(jobs)
    assert faults == {"P1": 0, "P2": 1, "=P3": 1}
    assert "the records of 3 jobs" in notes
    assert "1 job found no faulty component" in notes


def test_a_job_counts_once_as_it_was_last_saved(folder):
    later = record("a", 1, "P2,P2", saved="2025-06-02T00:00:00.000Z")
    faults, notes = faults_in(folder(a=later, copy=later, z=record("a", 1, "P1,P1")))
    assert faults == {"P1": 0, "P2": 1, "=P3": 0}
    assert "left out 2 records" in notes


def test_records_that_were_joined_or_saved_by_a_spreadsheet(folder):
    joined = record("a", 1, "P1,P1") + record("b", 5, "P1,P1")
    semicolons = record("c", 9, "P2,P2").replace(",", ";").replace("job;", "Job;") + ";;;;;;\r\n"
    faults, notes = faults_in(folder(all=joined, c=semicolons, prices="component,cost\nP1,3\n"))
    assert faults == {"P1": 2, "P2": 1, "=P3": 0}
    assert "no saved record" in notes
    assert "prices.csv" in notes


def test_conditions_choose_among_records(folder):
    jobs = folder(a=record("a", 1, "P1,P1"), b=record("b", 5, "P2,P2", equipment="Fans"))
    assert faults_in(jobs, where="equipment=Fans")[0] == {"P1": 0, "P2": 1, "=P3": 0}


def test_jobs_that_found_nothing_are_a_log_with_no_faults(folder):
    assert set(faults_in(folder(a=record("a", 1)))[0].values()) == {0}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (record("b", 5, "P1,P1")[:-6], r"b\.csv: the record is cut short"),
        (record("b", 5, "P1,P1").replace("2025-03", "soon"), r"b\.csv, column 'time'"),
    ],
)
def test_a_damaged_record_is_named(folder, text, message):
    with pytest.raises(diagsim.InputError, match=message):
        faults_in(folder(a=record("a", 1, "P1,P1"), b=text, c=record("c", 9, "P1,P1")))


def test_a_folder_of_something_else_is_refused(folder):
    with pytest.raises(diagsim.InputError, match="neither records saved"):
        faults_in(folder(log="component\nP1\n"))

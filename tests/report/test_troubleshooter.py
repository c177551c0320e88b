"""The technician's page, in a browser."""

# ruff: noqa: RUF001

import csv
import shlex

import pandas as pd
import pytest

import diagsim
from diagsim.diagnosis import troubleshooter_graph
from tests.diagnosis.test_modes_and_outcomes import PUMP
from tests.helpers import bundled, scenario_of

PHONE = {"width": 360, "height": 640}
NAMES = ["=1+1", "<b>x</b></script>", "say \"hi\" 'there' \\N", "مضخة 3", "__proto__", "w" * 90]
STATIONS = {
    "name": "Stations",
    "components": [
        {"id": f"{site}-{kind}", "attributes": {"Description": f"{word} at {site}"}}
        for site in "AB"
        for kind, word in {"SUP": "Supply", "MTR": "Motor", "PMP": "Pump", "PT": "Sensor"}.items()
    ],
    "signal_paths": [[f"{site}-{{SUP,MTR,PMP,PT}}"] for site in "AB"],
    "symptoms": {f"no_flow_{site}": f"{site}-{{SUP,MTR,PMP,PT}}" for site in "AB"},
    "tests": [
        {"id": f"{site}_{name}", "probe": f"{site}-{kind}", "instruction": f"Read the {name}."}
        for site in "AB"
        for name, kind in {"volts": "SUP", "shaft": "MTR", "gauge": "PMP"}.items()
    ],
}


class Phone:
    """A browser tab whose clock the test moves."""

    def __init__(self, context, path):
        self.context, self.path, self.trouble = context, path, []
        self.open()

    def open(self):
        self.page = page = self.context.new_page()
        page.on("pageerror", self.trouble.append)
        page.on("request", lambda r: r.url.startswith(("file", "data")) or self.trouble.append(r))
        page.goto(self.path.as_uri())

    def tap(self, *texts):
        for text in texts:
            self.page.get_by_role("button", name=text, exact=True).dispatch_event("click")
            self.page.clock.run_for(600)
        return self.heading

    def phone_back(self):
        self.page.evaluate("new Promise(done => { onpopstate = () => done(); history.back(); })")
        return self.heading

    def saved(self, folder):
        with self.page.expect_download() as download:
            self.tap("Save the record")
        download.value.save_as(path := folder / download.value.suggested_filename)
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    @property
    def heading(self):
        return self.page.text_content("#heading")

    @property
    def fits(self):
        return self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture(autouse=True)
def few_rare_jobs(monkeypatch):
    monkeypatch.setattr(troubleshooter_graph, "BUDGETS", (1e6, 1e6, 0))


@pytest.fixture(scope="module")
def stations(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "stations.html"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(troubleshooter_graph, "BUDGETS", (1e6, 1e6, 7e5))
        diagsim.plan(scenario_of(**STATIONS), out=path)
    return path


@pytest.fixture
def opened(browser, tmp_path):
    """Open a page, or a scenario's page, on a phone that has never seen it."""
    phones = []

    def open_page(source, *, options=None, **settings):
        if isinstance(source, diagsim.Scenario):
            diagsim.plan(source, out=tmp_path / "plan.html", **options or {})
            source = tmp_path / "plan.html"
        context = browser.new_context(viewport=PHONE, offline=True, **settings)
        if settings.get("java_script_enabled", True):
            context.clock.install(time="2025-03-01T09:00:00Z")
            context.clock.pause_at("2025-03-01T10:00:00Z")
        phones.append(Phone(context, source))
        return phones[-1]

    yield open_page
    for phone in phones:
        assert not phone.trouble
        phone.context.close()


def test_it_asks_for_the_symptom_and_names_parts_by_description(opened, stations):
    phone = opened(stations)
    assert phone.texts("#answers button") == [
        "no flow A",
        "no flow B",
        "Something else, or not sure",
    ]
    assert phone.tap("no flow B") == "B shaft"
    assert phone.texts(".instruction") == ["Read the shaft."]
    assert phone.tap("Fail", "Pass") == "Replace Motor at B (B-MTR)"


def test_a_test_that_cannot_be_run_is_not_asked_again(opened, stations):
    phone = opened(stations)
    assert phone.tap("no flow A", "Cannot run this") == "A volts"
    assert phone.tap("Pass") == "A gauge"
    assert phone.tap("Fail") == "Replace Motor at A (A-MTR)"
    assert phone.texts("#suspects li") == ["Pump at A (A-PMP)"]
    assert phone.tap("The fault stays", "Fail") == "Replace Pump at A (A-PMP)"


def test_a_fault_that_stays_has_a_next_step_and_passing_everything_finds_none(opened, stations):
    phone = opened(stations)
    assert phone.tap("no flow A", "Pass", "Pass") == "No fault found"
    assert phone.texts("#suspects li")[0].startswith("Sensor at A (A-PT)")
    assert phone.tap("Back", "Back", "Fail", "Pass") == "Replace Motor at A (A-MTR)"
    results = {"A_shaft": "fail", "A_volts": "pass", "A-MTR": "replaced"}
    expected = diagsim.diagnose(scenario_of(**STATIONS), symptom="no_flow_A", observed=results)
    assert phone.tap("The fault stays") == expected.next_test.replace("_", " ")


def test_a_finished_job_has_a_record_to_copy_and_to_save(opened, stations, tmp_path):
    phone = opened(stations, timezone_id="America/St_Johns")
    phone.tap("no flow A", "Cannot run this")
    phone.page.clock.run_for(20 * 60_000)
    phone.tap("Pass", "Fail", "The fault stays", "Fail", "The fault is gone")
    phone.page.fill("#note", '=seized, "again"\nsee Tom')
    phone.page.evaluate("document.oncopy = () => { window.copied = String(getSelection()); }")
    phone.page.get_by_role("button", name="Copy").click()
    assert phone.page.evaluate("copied").splitlines() == [
        "Equipment: Stations",
        "Symptom: no flow A",
        "Started: 2025-03-01 06:30",
        "Ended: 2025-03-01 06:50",
        "At 06:30: A shaft – Could not be run",
        "At 06:50: A volts – Pass",
        "At 06:50: A gauge – Fail",
        "At 06:50: Motor at A (A-MTR) – Replaced, fault stayed",
        "At 06:50: A gauge – Fail",
        "At 06:50: Pump at A (A-PMP) – Replaced, fault gone",
        "Replaced: Motor at A (A-MTR), and the fault stayed",
        "Replaced: Pump at A (A-PMP), and the fault was gone",
        "Outcome: Fault cleared",
        'Note: =seized, "again"',
        "see Tom",
    ]
    rows = phone.saved(tmp_path)
    assert [(row["replaced"], row["component"]) for row in rows] == [
        ("A-MTR", ""),
        ("A-PMP", "A-PMP"),
    ]
    assert rows[0]["time"] == "2025-03-01T06:30:00-03:30"
    assert (
        rows[0]["results"]
        == "A_shaft=skip; A_volts=pass; A_gauge=fail; A-MTR=replaced; A_gauge=fail"
    )
    assert rows[0]["note"] == '\'=seized, "again"\nsee Tom'


def test_saved_records_are_a_fault_log_that_changes_the_next_plan(opened, stations, tmp_path):
    phone, system = opened(stations), scenario_of(**STATIONS)
    (folder := tmp_path / "jobs").mkdir()
    supply, nothing = ("Fail", "Fail", "The fault is gone"), ("Pass", "Pass", "Finish the job")
    for taps in supply, nothing, supply:
        phone.tap("no flow A", *taps)
        phone.saved(folder)
        phone.page.clock.fast_forward(10**9)
        phone.tap("New job")
    learned = diagsim.learn(pd.DataFrame({"id": system.ids}), folder, learner="frequency")
    assert (learned.faults, learned.ranking["id"][0]) == (2, "A-SUP")
    assert learned.window.start.startswith("2025-03-01")
    before = diagsim.plan(system, symptom="no_flow_A")
    after = diagsim.plan(system, symptom="no_flow_A", faults=folder, learner="frequency")
    assert (before.nodes[0]["test"], after.nodes[0]["test"]) == ("A_shaft", "A_volts")


def test_two_taps_within_400_ms_are_one_answer(opened, stations):
    phone = opened(stations)
    phone.tap("no flow A")
    box = phone.page.get_by_role("button", name="Pass").bounding_box()
    for wait in 0, 400:
        phone.page.clock.run_for(wait)
        phone.page.mouse.click(box["x"] + 20, box["y"] + 20)
    assert phone.texts("#trail li") == ["A shaft – Pass"]
    phone.page.clock.run_for(200)
    phone.page.mouse.click(box["x"] + 20, box["y"] + 20)
    assert phone.heading == "No fault found"


def test_the_pages_back_and_then_the_phones_are_two_steps_back(opened, stations):
    phone = opened(stations)
    assert phone.tap("no flow A", "Fail", "Pass", "Back") == "A volts"
    assert phone.phone_back() == "A shaft"
    phone.page.go_forward()
    assert (phone.heading, phone.texts("#trail li")) == ("A shaft", [])
    assert phone.phone_back() == "What is wrong?"


def test_a_job_survives_a_reload_and_is_offered_after_closing(opened, stations, tmp_path):
    phone = opened(stations)
    phone.tap("no flow A", "Fail")
    phone.page.reload()
    assert phone.heading == "A volts"
    for _ in range(2):
        phone.page.close()
        phone.open()
        assert phone.heading == "A job is under way"
    assert phone.tap("Resume") == "A volts"
    assert phone.phone_back() == "A shaft"
    assert phone.tap("New job") == "A job is under way"
    phone.tap("Resume", "Fail", "Fail", "The fault is gone")
    phone.open()
    assert phone.heading == "A record has not been saved"
    phone.tap("Resume")
    phone.saved(tmp_path)
    phone.open()
    assert phone.heading == "What is wrong?"


def test_it_says_when_the_plan_has_changed_and_keeps_the_record(opened):
    system, options = scenario_of(**STATIONS), {"symptom": "no_flow_A"}
    phone = opened(system, options=options)
    phone.tap("Fail")
    diagsim.plan(system, out=phone.path, **options)
    phone.page.reload()
    assert phone.heading == "A volts"
    learned = dict.fromkeys(system.ids, 1) | {"A-SUP": 50}
    diagsim.plan(system, probabilities=learned, out=phone.path, **options)
    for reopen in phone.page.reload, phone.open:
        reopen()
        assert phone.heading == "The plan has changed"
        assert "A shaft – Fail" in phone.page.text_content("#record")
    assert phone.tap("Start a new job") == "A volts"
    assert phone.texts("#trail li") == []


def test_an_unreliable_test_at_another_station_changes_nothing_here(opened):
    phone = opened(scenario_of(**STATIONS).changed({"tests.B_shaft.miss": 0.1}))
    assert phone.tap("no flow A", "Fail", "Pass") == "Replace Motor at A (A-MTR)"
    assert phone.tap("New job", "Start a new job", "no flow B").startswith("B ")


def test_where_the_graph_ends_it_shows_suspects_and_tests(opened, monkeypatch, cli, tmp_path):
    monkeypatch.setattr(troubleshooter_graph, "BUDGETS", (1e6, -1, -1))
    system = scenario_of(**STATIONS)
    phone = opened(system)
    assert phone.tap("no flow A", "Cannot run this") == "The steps end here"
    assert len(phone.texts("#suspects li")) == 4
    assert phone.texts(".clue p:last-child") == [
        "Fail points to Supply at A (A-SUP); Motor at A (A-MTR); Pump at A (A-PMP).",
        "Fail points to Supply at A (A-SUP).",
    ]
    (file := tmp_path / "stations.yaml").write_text(system.to_yaml())
    options = shlex.split(phone.page.text_content("#options"))
    assert cli("diagnose", file, *options, "--json").json["next_test"] == "A_volts"
    phone.tap("Finish the job")
    phone.page.select_option("#cure", "Pump at A (A-PMP)")
    assert [(r["component"], r["outcome"]) for r in phone.saved(tmp_path)] == [
        ("A-PMP", "Fault cleared")
    ]
    phone.tap("New job", "no flow A", "Fail", "Pass", "The fault stays")
    assert phone.tap("Test again from the start", "Fail", "Pass") == "Replace Motor at A (A-MTR)"
    assert "You have replaced this already" in phone.page.text_content("#screen")


def test_each_outcome_has_a_button(opened, scenario):
    phone = opened(scenario(PUMP).changed({"tests.puddle": None}))
    assert phone.texts("#answers button") == ["normal", "low", "high"]
    assert phone.tap("high") == "Replace V1"
    assert phone.tap("Back", "low") == "Replace pump (P1)"


def test_a_behaviour_model_has_a_page_that_says_how_to_set_the_inputs(opened):
    lamp = {
        "components": [
            {"id": "F1", "behaviour": "fuse", "inputs": "mains", "outputs": "live"},
            {"id": "S1", "behaviour": "switch", "inputs": ["live", "on"], "outputs": "fed"},
            {"id": "L1", "behaviour": "lamp", "inputs": "fed", "outputs": "lit"},
        ],
        "wires": {"inputs": {"mains": {"default": 1, "settable": False}, "on": {"default": 0}}},
    }
    system = scenario_of(**lamp)
    phone, investigation = opened(system), diagsim.Investigation(system)
    assert phone.texts(".inputs") == ["Inputs: mains = 1; on = 0"]
    phone.tap("0 (no, off)")
    assert phone.texts(".inputs") == ["First change the inputs: mains = 1; on = 1"]
    results = [("lit", 0), ("occasion", "new"), ("on", 1)]
    while test := investigation.diagnose(results).next_test:  # The switch is stuck open.
        assert phone.heading == test
        results.append((test, int(test == "live")))
        phone.tap("1 (yes, on)" if test == "live" else "0 (no, off)")
    assert phone.heading == "Replace S1"
    assert investigation.diagnose(results).replace == ["S1"]
    with pytest.raises(diagsim.InputError, match="Write a technician's page"):
        diagsim.plan(system)


def test_stopping_early_records_what_is_still_to_replace(opened, stations, tmp_path):
    phone = opened(stations)
    phone.tap("no flow A", "Fail", "Pass", "Stop here")
    (row,) = phone.saved(tmp_path)
    assert (row["component"], row["to_replace"]) == ("", "Motor at A (A-MTR)")


def test_odd_names_stay_text_and_fit_a_phone(opened, tmp_path):
    tests = [{"id": name, "probe": name, "instruction": name} for name in NAMES]
    phone = opened(scenario_of(name=NAMES[1], components=NAMES, signal_paths=[NAMES], tests=tests))
    for at, fault in enumerate(NAMES):
        while test := phone.texts(".instruction"):
            assert phone.fits
            direction = phone.page.eval_on_selector(
                ".instruction", "p => getComputedStyle(p).direction"
            )
            assert (direction == "rtl") == (test == [NAMES[3]])
            phone.tap("Fail" if at <= NAMES.index(test[0]) else "Pass")
        assert phone.heading == f"Replace {fault}"
        phone.tap("The fault is gone")
        assert phone.fits
        assert phone.saved(tmp_path)[0]["component"].removeprefix("'") == fault
        phone.tap("New job")
    assert "x" not in phone.texts("b")


def test_it_is_dark_on_a_dark_screen_but_not_on_paper(opened, stations):
    page = opened(stations, color_scheme="dark").page
    brightness = "+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
    assert page.evaluate(brightness) < 50
    assert not page.is_visible("#paper")
    page.emulate_media(media="print")
    assert page.evaluate(brightness) == 255
    assert (page.is_visible("#paper"), page.is_visible("#screen")) == (True, False)


def test_without_javascript_a_numbered_plan_leads_to_each_fault(opened, stations):
    page = opened(stations, java_script_enabled=False).page
    assert page.is_visible("#paper")
    order, sees = ["SUP", "MTR", "PMP", "PT"], {"volts": 0, "shaft": 1, "gauge": 2}
    for fault in order:
        line = page.locator(".index li", has_text="no flow B").text_content()
        while "go to step" in line:
            step = page.locator(f"#s{line.split()[-1].rstrip('.')}")
            fails = order.index(fault) <= sees[step.locator("h3").text_content().split()[-1]]
            line = step.locator("li", has_text="Fail:" if fails else "Pass:").text_content()
        assert f"(B-{fault})" in line
        assert ("no fault found" if fault == "PT" else "replace") in line


def test_a_bundled_page_ends_where_diagnose_does_with_any_test_unavailable(opened):
    system, symptom = bundled("booster_stations"), "no_pressure_S03"
    phone = opened(system, options={"symptom": symptom})
    investigation = diagsim.Investigation(system, symptom=symptom)
    chain = [name for name in system.ids if name.startswith("S03")]
    reach = {t.id: chain.index(system.ids[t.probe]) for t in system.tests if "S03" in t.id}
    walk = """answers => {
        const press = text => {
            document.getElementById("screen").disabled = false;
            [...document.querySelectorAll("button")].find(b => b.textContent === text).click();
        };
        const heading = () => document.getElementById("heading").textContent;
        while (heading() in answers) press(answers[heading()]);
        const shown = heading() + document.getElementById("suspects")?.textContent;
        press("New job");
        press("Start a new job");
        return shown;
    }"""
    buttons = {"pass": "Pass", "fail": "Fail", "skip": "Cannot run this"}
    for fault in range(len(chain)):
        for missing in reach:
            answers = {t: "fail" if fault <= at else "pass" for t, at in reach.items()}
            answers[missing], results = "skip", {}
            while test := (found := investigation.diagnose(results)).next_test:
                results[test] = answers[test]
            shown = phone.page.evaluate(
                walk, {test.replace("_", " "): buttons[answer] for test, answer in answers.items()}
            )
            assert shown.startswith("No fault found") == found.no_fault_found
            assert found.no_fault_found or [n for n in chain if n in shown] == sorted(
                found.replace, key=chain.index
            )

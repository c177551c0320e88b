"""The technician's page: its time, size and opening, and whether it ends where `diagnose` does."""

import json
import re
import shutil
import tempfile
from functools import cache, partial
from pathlib import Path

from playwright.sync_api import sync_playwright
from timing import DIAGSIM, SCENARIOS, print_table, process, write_scenario

import diagsim
from diagsim.diagnosis.behaviour.model import BehaviourModel
from diagsim.diagnosis.behaviour.trial import readings
from diagsim.diagnosis.coverage import Coverage
from diagsim.scenario.device import UNKNOWN

BUNDLED = ("booster_stations", "communication_system", "motor_starter", "pump_skid")


def chain(folder, size):
    return write_scenario(
        folder / f"chain_of_{size}.yaml",
        components=[
            {"id": f"c{k}", "attributes": {"description": f"Amplifier {k} in rack {k // 40}"}}
            for k in range(1, size + 1)
        ],
        signal_paths=[[f"c{{1..{size}}}"]],
        tests=[
            {
                "id": "t{k}",
                "each": {"k": f"1..{size}"},
                "probe": "c{k}",
                "instruction": "Put the probe on output {k}. Pass if it reads between 4 and 20 mA.",
            }
        ],
    )


def plan_in(page):
    return json.loads(re.search(r'id="plan"[^>]*>(.*?)</script>', page.read_text("utf-8"))[1])


def faulty_systems(system, symptom):
    """For each single fault, a function from a test and the inputs to its result."""
    if system.device:
        model = BehaviourModel.of(system, system.probabilities)
        wires = cache(lambda name, mode, inputs: readings(model, {name: mode}, dict(inputs)))
        for name, modes in zip(model.circuit.ids, model.circuit.mode_names, strict=True):
            for mode in set(modes) - {UNKNOWN}:
                yield lambda test, inputs, at=(name, mode): wires(*at, tuple(inputs.items()))[test]
        return
    coverage, tests = Coverage.of(system), {test.id: at for at, test in enumerate(system.tests)}
    for fault in system.symptoms.get(symptom, range(len(system.components))):
        yield (
            lambda test, _, group=coverage.group_of[fault]: (
                "fail" if coverage.covered_by(tests[test], group) else "pass"
            )
        )


def diagnosed(diagnose, result, missing):
    """What `diagnose` replaces and whether it finds no fault, and the tests that it asks for."""
    steps, inputs, asked = (), {}, set()
    while test := (found := diagnose(steps)).next_test:
        asked.add(test)
        if test != missing and found.next_inputs:
            inputs = found.next_inputs
            steps += (("occasion", "new"), *inputs.items())
        steps += ((test, "skip" if test == missing else result(test, inputs)),)
    return (found.replace, found.no_fault_found), asked


def walked(plan, first, result, missing):
    """The same for the page."""
    node, asked = plan["nodes"][first], set()
    while "test" in node:
        test = plan["tests"][node["test"]]
        asked.add(test["id"])
        outcome = result(test["id"], dict(node.get("inputs", ())))
        after = node["to"][[own for own, _ in test["outcomes"]].index(outcome)]
        node = plan["nodes"][node["skip"] if test["id"] == missing else after]
    return ([plan["parts"][at][0] for at in node.get("replace", ())], "sound" in node), asked


def agreements(system, plan):
    """Whether each job ends alike. A test that neither asks for need not be made unavailable."""
    for symptom in plan["symptoms"]:
        diagnose = cache(diagsim.Investigation(system, symptom=symptom["id"]).diagnose)
        for result in faulty_systems(system, symptom["id"]):
            ways = (
                partial(diagnosed, diagnose, result),
                partial(walked, plan, symptom["to"], result),
            )
            for missing in None, *ways[0](None)[1] | ways[1](None)[1]:
                yield ways[0](missing)[0] == ways[1](missing)[0]


def milliseconds_to_open(browser, page):
    tab = browser.new_context(viewport={"width": 360, "height": 640}).new_page()
    tab.goto(page.as_uri())
    return tab.evaluate("new Promise(done => requestAnimationFrame(() => done(performance.now())))")


def main():
    folder, rows, agreement = Path(tempfile.mkdtemp()), [], []
    bundled = [SCENARIOS / f"{name}.yaml" for name in BUNDLED]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path in (*bundled, chain(folder, 2000)):
            page = folder / f"{path.stem}.html"
            seconds, _ = process(DIAGSIM, "plan", path, "--out", page)
            opening = min(milliseconds_to_open(browser, page) for _ in range(3))
            size, nodes = page.stat().st_size / 1e6, len(plan_in(page)["nodes"])
            rows.append((path.stem, f"{seconds:.1f}", nodes, f"{size:.2f}", f"{opening:.0f}"))
    print_table(("Scenario", "Seconds to write", "Nodes", "MB", "Milliseconds to open"), rows)
    for path in bundled:
        agreed = list(agreements(diagsim.load(path), plan_in(folder / f"{path.stem}.html")))
        agreement.append((path.stem, sum(agreed), len(agreed)))
    print_table(("Scenario", "Jobs that end as in diagnose", "Jobs"), agreement)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()

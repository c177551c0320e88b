"""The technician's page: its time, size and opening, and whether it ends where `diagnose` does."""

import json
import re
import shutil
import tempfile
from functools import cache
from pathlib import Path

from playwright.sync_api import sync_playwright
from timing import DIAGSIM, SCENARIOS, print_table, process, write_scenario

import diagsim
from diagsim.diagnosis.coverage import Coverage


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


def jobs_that_agree(path, plan, symptom):
    """Count the jobs, one for each fault and test that is unavailable, that end as `diagnose`'s."""
    system = diagsim.load(path)
    coverage, tests = Coverage.of(system), {test.id: at for at, test in enumerate(system.tests)}
    diagnose = cache(diagsim.Investigation(system, symptom=symptom["id"]).diagnose)

    def both_end(fault, missing):
        def answer(test):
            fails = coverage.covered_by(tests[test], coverage.group_of[fault])
            return "skip" if test == missing else "fail" if fails else "pass"

        results, node, asked = (), plan["nodes"][symptom["to"]], set()
        while test := (found := diagnose(results)).next_test:
            results += ((test, answer(test)),)
        while "test" in node:
            asked.add(test := plan["tests"][node["test"]]["id"])
            node = plan["nodes"][
                node["skip"] if test == missing else node["to"][answer(test) == "fail"]
            ]
        ending = [plan["parts"][at][0] for at in node.get("replace", ())], "sound" in node
        return ending == (found.replace, found.no_fault_found), asked | dict(results).keys()

    # A test that neither asks for changes nothing by being unavailable.
    agreed = []
    for fault in system.symptoms.get(symptom["id"], range(len(system.components))):
        agrees, asked = both_end(fault, None)
        agreed += [agrees, *(both_end(fault, missing)[0] for missing in asked)]
    return sum(agreed), len(agreed)


def milliseconds_to_open(browser, page):
    tab = browser.new_context(viewport={"width": 360, "height": 640}).new_page()
    tab.goto(page.as_uri())
    return tab.evaluate("new Promise(done => requestAnimationFrame(() => done(performance.now())))")


def main():
    folder, rows, agreement = Path(tempfile.mkdtemp()), [], []
    bundled = [SCENARIOS / f"{name}.yaml" for name in ("booster_stations", "communication_system")]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path in (*bundled, SCENARIOS / "motor_starter.yaml", chain(folder, 2000)):
            page = folder / f"{path.stem}.html"
            seconds, _ = process(DIAGSIM, "plan", path, "--out", page)
            opening = min(milliseconds_to_open(browser, page) for _ in range(3))
            size, nodes = page.stat().st_size / 1e6, len(plan_in(page)["nodes"])
            rows.append((path.stem, f"{seconds:.1f}", nodes, f"{size:.2f}", f"{opening:.0f}"))
    print_table(("Scenario", "Seconds to write", "Nodes", "MB", "Milliseconds to open"), rows)
    for path in bundled:
        plan = plan_in(folder / f"{path.stem}.html")
        counts = [jobs_that_agree(path, plan, symptom) for symptom in plan["symptoms"]]
        agreement.append((path.stem, *map(sum, zip(*counts, strict=True))))
    print_table(("Scenario", "Jobs that end as in diagnose", "Jobs"), agreement)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()

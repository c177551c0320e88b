import html
import io
import json
import re
from itertools import combinations

import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import imread

import diagsim
from tests.helpers import SCENARIOS, bundled, scenario_of
from tests.networks.test_learners import chained

NAMES = ["=1+1", "<b>x</b></script>", "$x_$", "say \"hi\" 'there' \\N", "насос泵", "[red]_\x1b[31m"]
PHONE, DESKTOP = {"width": 375, "height": 667}, {"width": 1280, "height": 800}


@pytest.fixture(scope="module")
def odd():
    """Every name in it is one that some format would take for markup."""
    return scenario_of(
        name=NAMES[1],
        description=NAMES[3],
        horizon=1000,
        parts={
            name: {"mttf": 100, "stock": 1, "turnaround": 30, "replace_time": 1} for name in NAMES
        },
        components=[{"id": name, "part": name, "attributes": {NAMES[2]: name}} for name in NAMES],
        signal_paths=[NAMES],
        tests=[{"id": name, "probe": name, "instruction": name} for name in NAMES[:-1]],
        experiments=[
            {"kind": "availability", "runs": 20},
            {"kind": "stock_comparison", "runs": 20, "stocks": [{name: 2} for name in NAMES]},
            {
                "kind": "description_length",
                "faults": {name: 30 * at for at, name in enumerate(NAMES)},
            },
            {"kind": "network", "runs": 5, "given": [{"System": "down"}]},
        ],
    )


@pytest.fixture(scope="module")
def results(odd, tmp_path_factory):
    return diagsim.run(
        odd, SCENARIOS / "sixteen_components.yaml", out=tmp_path_factory.mktemp("results")
    )


def opened(browser, path, viewport):
    """The page, and a list that collects its errors and its requests for anything else."""
    page, trouble = browser.new_context(viewport=viewport, offline=True).new_page(), []
    page.on("pageerror", trouble.append)
    page.on(
        "request",
        lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url),
    )
    page.goto(path.as_uri())
    return page, trouble


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("viewport", [PHONE, DESKTOP])
def test_the_report_in_a_browser(browser, results, viewport):
    page, trouble = opened(browser, results.index, viewport)
    assert fits(page)
    page.get_by_role("link", name=NAMES[1]).click()
    page.wait_for_load_state()
    assert page.locator("h1").inner_text() == NAMES[1]
    assert page.locator("h2").all_inner_texts()[:2] == ["What to do", "availability"]
    assert page.locator("b, script").count() == 0
    assert page.get_by_role("img").count() >= 7
    assert NAMES[4] in page.locator("svg text").all_text_contents()
    assert "diagsim run made.yaml --seed 1" in page.inner_text("main")
    assert fits(page)
    page.get_by_role("link", name="All results").click()
    assert page.url == results.index.as_uri()
    assert not trouble


def test_names_stay_text_in_csv(results):
    cells = {
        cell
        for path in results.index.parent.glob("made/*.csv")
        for cell in pd.read_csv(path, header=None, dtype=str).stack().dropna()
    }
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)


def test_names_stay_text_in_figures_dot_the_terminal_and_notebooks(odd, tmp_path):
    diagsim.check(odd, out=tmp_path / "diagram.svg")
    drawn = (tmp_path / "diagram.svg").read_text(encoding="utf-8")
    assert all(text in drawn for text in (">$x_$<", "&lt;b&gt;x", "насос泵"))
    plan = diagsim.plan(odd, out=tmp_path / "plan.dot")
    labels = re.findall(
        r'label="((?:[^"\\]|\\.)*)"[,\];]', (tmp_path / "plan.dot").read_text(encoding="utf-8")
    )
    assert "say \\\"hi\\\" 'there' \\\\N" in labels
    assert "[red]_\\x1b[31m" in repr(plan)
    assert "&lt;b&gt;x&lt;/b&gt;" in plan._repr_html_()


def overlaps(figure):
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [text.get_window_extent(renderer) for text in figure.axes[0].texts]
    assert len(boxes) > 10
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    return sum(
        first.padded(-1).overlaps(second.padded(-1)) for first, second in combinations(boxes, 2)
    )


def test_no_label_lies_over_another():
    dense = diagsim.learn_network(
        chained(0, sizes=[2, 3] * 6), learner="adding-arrows", max_parents=4
    )
    queried = diagsim.learn_network(chained(1), target="v4", max_parents=3, given={"v0": "s0"})
    system = bundled("communication_system")
    for result in (
        dense,
        queried,
        diagsim.plan(system),
        diagsim.check(system),
        diagsim.check(bundled("pumping_station")),
    ):
        assert overlaps(result.plot()) == 0


def test_every_result_has_text_html_json_and_a_figure(results):
    inventory = pd.DataFrame({"id": list("abcd"), "kind": list("xxyy")})
    log = pd.DataFrame({"component": list("aabacaabab") * 3, "time": range(30)})
    system = bundled("communication_system")
    for result in (
        results,
        diagsim.example(),
        diagsim.simulate(bundled("radio_fleet"), runs=10),
        diagsim.simulate(
            bundled("radio_link_benchmark"),
            exact=True,
            stock=dict.fromkeys(bundled("radio_link").parts),
        ),
        diagsim.optimize(bundled("pumping_station"), budget=30_000, effort=0.01),
        diagsim.learn(inventory, log),
        diagsim.learn(inventory, log, learner="presumption-tree"),
        diagsim.compare(inventory, log),
        diagsim.diagnose(system),
    ):
        assert len(repr(result).splitlines()) > 2
        page = html.unescape(result._repr_html_())
        sentences = [line for line in result.summary() if isinstance(line, str)]
        assert sentences
        assert all(sentence in page for sentence in sentences)
        assert json.loads(result.to_json()) == result.to_dict() != {}
        figure = result.plot()
        pixels = imread(io.BytesIO(figure._repr_png_()))[..., :3]
        assert min(pixels.shape[:2]) > 100
        assert 0.005 < (pixels < 0.9).any(axis=2).mean() < 0.9  # It is neither blank nor filled.
        assert any(axes.has_data() or axes.texts for axes in figure.axes)

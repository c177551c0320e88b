"""Our figures and the user's matplotlib settings leave each other alone."""

from concurrent.futures import ThreadPoolExecutor

import matplotlib as mpl
import matplotlib.style
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import diagsim
from diagsim.report import charts, drawing
from diagsim.report.style import styled
from tests.helpers import bundled

THEIRS = {
    "text.usetex": True,
    "font.weight": "bold",
    "xtick.labelsize": 30,
    "ytick.major.size": 20,
    "axes.formatter.use_mathtext": True,
    "savefig.dpi": 20,
    "savefig.bbox": "tight",
    "savefig.transparent": True,
    "figure.constrained_layout.h_pad": 0.5,
    "svg.fonttype": "path",
    "pdf.fonttype": 42,
}


def settings():
    return {key: mpl.rcParams[key] for key in mpl.rcParams if key != "backend"}


def pictures(draw):
    drawing._width.cache_clear()
    canvas = FigureCanvasAgg(draw())
    canvas.draw()
    return [bytes(canvas.buffer_rgba()), *(draw().rendered(kind) for kind in ("png", "svg", "pdf"))]


@pytest.mark.parametrize(
    "draw",
    [
        lambda: charts.suspects({"pump": 0.7, "valve": 0.3}),
        lambda: diagsim.check(bundled("pumping_station")).plot(),
    ],
    ids=["chart", "diagram"],
)
def test_a_figure_is_the_same_under_any_settings_and_changes_none(draw):
    plain = pictures(draw)
    with mpl.style.context(["dark_background", THEIRS]):
        before = settings()
        assert pictures(draw) == plain
        assert settings() == before


def test_drawing_on_several_threads_leaves_the_users_settings():
    before = settings()
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(styled(lambda _: charts.suspects({"pump": 1.0})), range(8)))
    assert settings() == before

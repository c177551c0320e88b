from dataclasses import dataclass
from pathlib import Path

import pytest

import diagsim
from diagsim.report.inline import Picture
from diagsim.report.style import Figure, styled

CASES = Path(__file__).parent / "cases"
QUICKER = {
    "dot": {},
    "zero": {},
    "packages": {"experiments.frontier": None, "experiments.drivers.runs": 20},
    "sixty": {
        "experiments.availability.runs": 50,
        "experiments.stock_comparison.runs": 20,
        "experiments.sweep.runs": 20,
        "experiments.frontier": None,
        "experiments.network.max_parents": None,
    },
    "sixty_blocks": {"experiments": [{"kind": "weak_points"}]},
}


@dataclass
class Cases:
    runs: dict  # By the scenario's file.
    figures: list  # Every figure on their pages, with its name.


@pytest.fixture(scope="session")
def cases(tmp_path_factory):
    """The reports of scenarios with long names, empty shelves, unlimited ones and odd sweeps."""
    figures, picture_of = [], Picture.of

    def keeping(name, key, figure):
        figures.append((name, figure))
        return picture_of(name, key, figure)

    def without_png(figure, kind, rendered=Figure.rendered):
        """No test looks at these, so the figure is only laid out."""
        if kind != "png":
            return rendered(figure, kind)
        if engine := figure.get_layout_engine():
            styled(engine.execute)(figure)
        return b""

    loaded = [diagsim.load(CASES / f"{name}.yaml", changes=own) for name, own in QUICKER.items()]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Picture, "of", keeping)
        patch.setattr(Figure, "rendered", without_png)
        done = diagsim.run(*loaded, out=tmp_path_factory.mktemp("cases"), workers=1)
    return Cases(done.scenarios, figures)

"""Figures by their own geometry, and reports in a browser: on paper and on a phone."""

import io
from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from diagsim.report.axes import labels
from diagsim.report.graph import Box, Graph
from diagsim.report.names import span, wrapped
from diagsim.report.page_tables import PageTable
from diagsim.report.sketch import WIDEST, sketch
from diagsim.report.style import styled
from tests.report.conftest import QUICKER
from tests.report.test_pages import PHONE, fits, opened

# What margins of 14 mm leave of A4's width and of Letter's height, in CSS pixels.
PAPER = {"width": 688, "height": 950}


@styled
def drawn_texts(figure):
    """Each text that drawing the figure shows, with its box."""
    texts, draw = [], Text.draw

    def noting(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            texts.append((text.get_text(), text.get_window_extent(renderer)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", noting)
        figure.set_layout_engine("none")
        FigureCanvasAgg(figure)
        figure.draw_without_rendering()
    return texts


def test_no_two_labels_overlap_and_none_leaves_its_figure(cases):
    assert len(cases.figures) > 20
    for name, figure in cases.figures:
        texts, page = drawn_texts(figure), figure.bbox.padded(1)
        assert len(texts) > 3
        outside = [own for own, box in texts if not all(map(page.contains, *box.get_points().T))]
        overlapping = [
            (first, second)
            for (first, one), (second, other) in combinations(texts, 2)
            if one.padded(-1).overlaps(other.padded(-1))
        ]
        assert (name, outside, overlapping) == (name, [], [])


def test_no_two_labels_of_an_axis_or_a_legend_read_the_same(cases):
    for name, figure in cases.figures:
        groups = [
            axis.get_ticklabels() for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)
        ]
        groups += [own.get_texts() for part in (figure, *figure.subfigs) for own in part.legends]
        for group in groups:
            texts = [text.get_text() for text in group if text.get_text()]
            assert len(set(texts)) == len(texts), name


def test_the_block_diagram_spells_out_all_sixty_names(cases):
    *_, (name, figure) = cases.figures
    drawn = "".join(text.get_text() for text in figure.axes[0].texts).replace(" ", "")
    ids = cases.runs["sixty_blocks"]._experiments[0].scenario.ids
    assert (name, len(set(ids))) == ("Block diagram", 60)
    assert all(own.replace(" ", "") in drawn for own in ids)


@given(st.lists(st.text("ab 泵_\n", max_size=6), max_size=5), st.integers(0, 150))
def test_labels_fit_their_width_and_never_read_the_same(middles, padding):
    names = [f"{'x' * padding}{middle}{'y' * padding}" for middle in middles]
    assert len(set(labels(names))) == len(names)
    assert all(span(line) <= 20 for name in names for line in wrapped(name, 20))


@given(st.integers(2, 30), st.lists(st.tuples(*[st.integers(0, 29)] * 2, st.booleans())))
def test_any_graph_fits_a_page_with_its_boxes_apart_and_its_lines_joined(count, extra):
    graph = Graph(boxes=[Box(("x" * (1 + at * 7 % 26),)) for at in range(count)])
    graph.links += [(at, at + 1, "") for at in range(count - 1)]
    graph.links += [(a, b, "label" * named) for a, b, named in extra if count > a != b < count]
    drawn = sketch(graph, lambda box: (6.0 * len(box.lines[0]), 16.0))
    assert drawn.width <= WIDEST
    for (_, (x, y), (w, h)), (_, (u, v), (s, t)) in combinations(drawn.boxes, 2):
        assert abs(x - u) >= (w + s) / 2 or abs(y - v) >= (h + t) / 2
    places = {id(box): (centre, size) for box, centre, size in drawn.boxes}
    for (start, end, _), line in zip(graph.links, drawn.lines, strict=True):
        assert all(-1e-6 <= x <= drawn.width + 1e-2 for x, _ in line.points)
        for at, point in (start, line.points[0]), (end, line.points[-1]):
            reach = zip(point, *places[id(graph.boxes[at])], strict=True)
            assert max(abs(own - mid) / size for own, mid, size in reach) == pytest.approx(0.5)


SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll("svg text")].map(
    text => parseFloat(getComputedStyle(text).fontSize)
        * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b)))"""
CLIPPED = """({width, height}) => {
    const all = selector => [...document.querySelectorAll(selector)];
    const box = element => element.getBoundingClientRect();
    const wide = all("main *:not(svg *)").filter(
        own => box(own).right > width + 1 || own.scrollWidth > own.clientWidth + 1);
    const tall = all("figure:not(.tall) svg, .sheet").filter(own => box(own).height > height);
    const cut = all("svg text").filter(text => {
        const whole = text.ownerSVGElement, page = box(whole), own = box(text);
        const scale = whole.viewBox.baseVal.width / page.width;
        const [top, bottom] = [own.top, own.bottom].map(y => (y - page.top) * scale);
        const sheets = [...whole.closest("figure").querySelectorAll(".sheet")];
        return own.left < page.left - 1 || own.right > page.right + 1
            || !(sheets.length ? sheets : [whole]).map(sheet => sheet.viewBox.baseVal)
                .some(view => view.y - 1 <= top && bottom <= view.y + view.height + 1);
    });
    return [...wide, ...tall, ...cut].map(own => own.outerHTML.slice(0, 100));
}"""


@pytest.mark.parametrize("name", QUICKER)
def test_a_report_prints_with_nothing_clipped_and_is_legible_on_a_phone(browser, cases, name):
    page, trouble = opened(browser, cases.runs[name].report, PHONE)
    page.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
    assert fits(page)
    assert page.evaluate(SMALLEST_TEXT) >= 10
    page.set_viewport_size(PAPER)
    page.emulate_media(media="print")
    assert page.evaluate(CLIPPED, PAPER) == []
    assert page.evaluate(SMALLEST_TEXT) >= 7 * 96 / 72
    assert not trouble


def test_a_figure_can_be_enlarged_and_a_table_saved_whole(browser, cases):
    report = cases.runs["sixty"].report
    page, _ = opened(browser, report, {"width": 1000, "height": 800})
    figure = page.get_by_role("img").first
    before = figure.bounding_box()["width"]
    page.get_by_label("Enlarge").first.check()
    assert figure.bounding_box()["width"] > 1.5 * before
    assert fits(page)
    assert page.locator("a[download]").count() == page.locator("h3, section summary").count()
    with page.expect_download() as saving:
        page.get_by_role("link", name="Save stock_comparison_shelves.csv").click()
    saved = saving.value.path().read_bytes()
    assert saved == b"\xef\xbb\xbf" + report.with_name(saving.value.suggested_filename).read_bytes()
    assert len(pd.read_csv(io.BytesIO(saved))) == 4 * 60


def test_a_wide_table_is_shown_in_pieces_that_each_name_their_rows():
    frame = pd.DataFrame({f"a long name {at}": range(20) for at in range(70)})
    table = PageTable.of_data(frame, "wide.csv")
    first = {piece.header[0] for piece in table.pieces}
    others = [name for piece in table.pieces for name in piece.header[1:]]
    assert (first, others) == ({"a long name 0"}, list(frame)[1 : len(others) + 1])
    assert table.note == f"These are the first 12 of 20 rows and {len(others) + 1} of 70 columns."

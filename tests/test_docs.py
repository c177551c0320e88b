"""The manual's examples run, in order, in an empty folder for each page.

A block whose first line is a comment with a file's name is saved under it. `diagsim` commands and
Python are run, and the lines of a text block must be in the output of the commands before it.
"""

import re
import shlex
from pathlib import Path

import pytest

from diagsim.scenario import device_keys, keys
from diagsim.scenario.settings import Keys

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(body):
    lines = body.replace("\\\n", " ").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("diagsim ")]


WITH_EXAMPLES = [
    page for page in PAGES if any(kind == "python" or commands(body) for kind, body in blocks(page))
]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run_and_print_what_the_page_shows(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, printed = {}, ""
    for kind, body in blocks(page):
        if file := re.match(r"# (\w+\.\w+)\n", body):
            Path(file[1]).write_text(body[file.end() :], encoding="utf-8")
            assert kind != "yaml" or cli("check", file[1]).status == 0
        elif kind == "python":
            exec(body, names)
        elif kind == "text":
            for line in body.splitlines():
                assert " ".join(line.split()) in " ".join(printed.split())
        else:
            assert kind == "sh"
            finished = [cli(*words) for words in commands(body)]
            assert [done.err for done in finished if done.status] == []
            printed = "".join(done.out for done in finished)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
            ]


def test_the_reference_names_every_key():
    pages = (ROOT / "docs/scenarios.md", ROOT / "docs/devices.md")
    reference = {word for page in pages for word in re.findall(r"\w+", page.read_text("utf-8"))}
    models = [
        model
        for model in (*vars(keys).values(), *vars(device_keys).values())
        if isinstance(model, type) and issubclass(model, Keys)
    ]
    assert {key for model in models for key in model.model_fields} <= reference

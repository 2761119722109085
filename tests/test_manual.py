"""The manual's commands and examples run as written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from sasi.files.reading import read_records
from sasi.files.writing import write_rows
from sasi.models.methods import METHODS
from tests.samples import CORPUS, SEED

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(examples(page, "sh")).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("sasi ")]


def test_the_readme_runs_and_shows_real_output(sasi, encoder):
    for folder in (SEED.parent, CORPUS.parent):
        shutil.copytree(folder, folder.name)
    runs = [sasi(*command) for command in commands("README.md")]
    assert [run.err for run in runs if run.code] == []
    # Rounding differs between processors, and may swap close findings.
    shown = " ".join(re.sub("[«»‹›]", "", examples("README.md", "text")[0]).split())
    assert any(row["sentence"] in shown for row in runs[0].rows)


def fill_in(sheet):
    rows = list(read_records(sheet))
    write_rows(sheet, [row | {"label": "no" if n % 7 else "yes"} for n, row in enumerate(rows)])


def test_the_analysts_guide_runs(sasi, encoder):
    write_rows("reviews.xlsx", read_records(CORPUS))
    for command in commands("docs/find.md"):
        run = sasi(*command)
        assert run.code == 0, (command, run.err)
        if command[-2:] == ["--out", "sheet.xlsx"]:
            fill_in(command[-1])
    assert "true share" in run.out and len(list(read_records("top.xlsx"))) == 30


def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples("docs/python.md", "python"):
        exec(example, names)
    assert names["why"].predicted == "sarcastic"


def test_every_method_is_in_the_table():
    page = (ROOT / "docs/methods.md").read_text(encoding="utf-8")
    table = page[: page.index("## Tokens")]
    assert [name for name in METHODS if f"`{name}`" not in table] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]

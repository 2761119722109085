"""The manual's commands and examples run as written."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from sasi.files.reading import read_records
from sasi.files.writing import write_rows
from sasi.models.methods import METHODS
from tests.samples import CORPUS, ROWS, SEED

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(examples(page, "sh")).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("sasi ")]


def test_the_readme_runs_and_shows_real_output(sasi):
    for folder in (SEED.parent, CORPUS.parent):
        shutil.copytree(folder, folder.name)
    runs = [sasi(*command) for command in commands("README.md")]
    assert [run.code for run in runs] == [0] * 4
    for row in runs[1].rows:
        assert re.search(
            rf"{row['rank']} +{row['score']:.2f} .* row {row['source_row']}\n",
            examples("README.md", "text")[0],
        )
    shown = examples("docs/commands.md", "text")[0].splitlines()
    assert sasi(*commands("docs/commands.md")[0]).out.splitlines()[:2] == shown[:2]


def fill_in(sheet):
    rows = list(read_records(sheet))
    write_rows(sheet, [row | {"label": "no" if n % 7 else "yes"} for n, row in enumerate(rows)])


def test_the_walkthrough_runs(sasi, tmp_path, monkeypatch):
    monkeypatch.setenv("SASI_CACHE", str(tmp_path / "cache"))
    labels = [
        {"text": r["text"], "label": "yes" if r["label"] >= 3 else "no", "product": r["product"]}
        for r in ROWS
    ]
    write_rows("labels.xlsx", labels)
    write_rows("reviews.csv", read_records(CORPUS))
    encoder = os.environ.get("SASI_TEST_ENCODER")
    teacher = ["encoder", "--encoder", encoder] if encoder else ["logistic"]
    for command in commands("docs/walkthrough.md"):
        run = sasi(*(w for word in command for w in (teacher if word == "encoder" else [word])))
        assert run.code == 0, (command, run.err)
        if command[-2:] in (["--out", "sheet.xlsx"], ["--out", "next.xlsx"]):
            fill_in(command[-1])
    assert "635 labelled rows" in run.out
    assert len(list(read_records("top.xlsx"))) == 100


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
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []

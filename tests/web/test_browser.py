"""The command and its three screens, in Chromium."""

import re
from pathlib import Path

import pytest

import sasi
from sasi.files.reading import read_records
from sasi.files.writing import write_rows
from tests.web.samples import HOSTILE, REVIEWS, saved

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect


def shown(page):
    return page.locator("blockquote mark, blockquote.whole").inner_text()


def press(page, keys):
    """Press each key, once the next text is there. Returns the texts that were left."""
    texts = []
    for key in keys:
        texts.append(shown(page))
        before = page.locator("[name=question]").input_value()
        page.keyboard.press(key)
        page.locator(f"[name=question]:not([value='{before}'])").wait_for(state="attached")
    return texts


def go(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).click()


def test_labelling_outlives_a_reload_two_tabs_and_a_kill(server, tab):
    first = server()
    page = tab(first.address)
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    place = page.get_by_role("button", name="Yes").bounding_box()
    yes, no, skipped, wrong, _ = press(page, "ynsyu")
    assert shown(page) == wrong and saved() == [(yes, "1"), (no, "0")]
    assert page.get_by_role("button", name="Yes").bounding_box() == place
    page.reload()
    other = tab(first.address)
    assert shown(page) == shown(other) == wrong
    page.get_by_role("button", name="No").click()
    expect(page.get_by_role("complementary")).to_contain_text("3 labelled")
    press(other, "y")
    expect(other.get_by_role("status")).to_contain_text("already labelled not sarcastic")

    first.process.kill()
    first.process.wait()
    page.keyboard.press("y")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    second = server()
    page = tab(second.address)
    expect(page.get_by_role("complementary")).to_contain_text(re.compile(r"3 labelled\s+2 found"))
    assert shown(page) not in (yes, no, skipped, wrong)

    go(page, "earlier answer")
    page.get_by_label("Search").fill(no)
    expect(page.get_by_role("listitem")).to_have_count(1)
    page.get_by_role("button", name="Change to yes").press("Enter")
    expect(page.get_by_role("button", name="Change to no")).to_be_focused()
    assert saved() == [(yes, "1"), (no, "1"), (wrong, "1")]
    second.process.terminate()
    assert second.process.wait() == 0


def test_a_full_disk_shows_and_the_page_stays(server, tab):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("only Linux can limit a running process")
    running = server()
    page = tab(running.address)
    press(page, "y")
    text, (_, most) = shown(page), resource.getrlimit(resource.RLIMIT_FSIZE)
    size = Path("labels.csv").stat().st_size
    resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (size + 10, most))
    page.keyboard.press("n")
    expect(page.get_by_role("alert")).to_contain_text("Not saved: cannot write")
    assert shown(page) == text and len(saved()) == 1
    resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (most, most))
    press(page, "n")
    expect(page.locator("#alert")).to_be_empty()
    assert saved()[1] == (text, "0")


def test_findings_and_audit(server, tab):
    page = tab(server().address)
    [yes] = press(page, "y")
    go(page, "Findings")
    expect(page.get_by_role("region", name="Confirmed")).to_contain_text(yes)
    ranked = page.get_by_role("region", name="Likeliest")
    expect(ranked.get_by_role("list", name="Reasons").first).to_contain_text("the wording")
    expect(ranked.locator("mark").first).to_be_visible()
    page.get_by_label("Search").fill("unheard-of")
    expect(page.get_by_role("status")).to_contain_text("No review matches")
    page.get_by_label("Search").fill("")
    page.get_by_label("Product").select_option(REVIEWS[-1]["product"])
    expect(page.locator(".sentence")).to_have_text([HOSTILE])
    assert page.locator("main img, main script, main b").count() == 0
    for kind, name in (("CSV", "found.csv"), ("xlsx", "found.xlsx"), ("model", "model.sasi")):
        with page.expect_download() as download:
            page.get_by_role("link", name=f"Download {kind}").click()
        download.value.save_as(name)
    for name in ("found.csv", "found.xlsx"):
        assert [row["sentence"] for row in read_records(name)] == [HOSTILE]
    assert b"'=1+1" in Path("found.csv").read_bytes()
    assert len(sasi.score("model.sasi", [yes], reasons=False)) == 1

    go(page, "Audit")
    estimates = page.get_by_role("complementary", name="Estimates")
    expect(estimates.get_by_text("Too few labels to tell")).to_have_count(3)
    assert page.locator("mark").count() == 0
    press(page, "ynnnn" * 6)
    expect(estimates.get_by_text("95% interval")).to_have_count(3)
    expect(page.get_by_role("row", name="All reviews").get_by_role("img")).to_be_visible()
    expect(page.get_by_role("table", name="By product")).to_contain_text("Too few labels to tell")
    assert [row["source"] for row in read_records("labels.csv")] == ["label"] + ["audit"] * 30
    for kind, name in (("report", "audit.html"), ("CSV", "audit.csv")):
        with page.expect_download() as download:
            page.get_by_role("link", name=f"Download {kind}").click()
        download.value.save_as(name)
    [share] = [row for row in read_records("audit.csv") if row["figure"] == "true share"]
    expect(estimates).to_contain_text(f"about {share['count']} of 61")
    assert f"About {share['count']} of 61 reviews" in Path("audit.html").read_text()
    write_rows(
        "sheet.xlsx", [row | {"label": "no"} for row in sasi.audit(sasi.find(REVIEWS, all=True))]
    )
    page.get_by_text("Add the answers of a sheet").click()
    page.get_by_label("Filled-in sheet").set_input_files("sheet.xlsx")
    page.get_by_role("button", name="Add its answers").click()
    expect(page.get_by_role("status")).to_contain_text("Added 31 answers")
    expect(estimates).to_contain_text("exact")

    page.set_viewport_size({"width": 340, "height": 640})
    for name in ("Findings", "Audit", "Label", "earlier answer"):
        go(page, name)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340

"""The command and its three screens, in Chromium."""

import re
from pathlib import Path

import pytest

import sasi
from sasi.files.reading import read_records
from sasi.files.writing import write_rows
from tests.web.samples import HOSTILE, LONG_NAME, REVIEWS, TICKETS, saved

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect

GLANCE = 300  # ms; the page takes no answer to a text that it has only just shown


def shown(page):
    return page.locator("blockquote mark, blockquote.whole").inner_text()


def press(page, keys, saving=True):
    """Press each key, once the next text is there. Returns the texts that were left."""
    texts = []
    for key in keys:
        texts.append(shown(page))
        before = page.locator("[name=question]").input_value()
        page.wait_for_timeout(GLANCE)
        page.keyboard.press(key)
        page.locator(f"[name=question]:not([value='{before}'])").wait_for(state="attached")
        if saving:
            page.evaluate("saves")
    return texts


def go(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).click()


def download(page, kind, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=f"Download {kind}").click()
    started.value.save_as(name)
    return name


def entries(page):
    return page.locator(".list > li")


def test_labelling_outlives_a_reload_two_tabs_and_a_kill(server, tab):
    first = server()
    page = tab(first.address)
    place = page.get_by_role("button", name="Yes").bounding_box()
    yes, no, skipped, wrong, _ = press(page, "ynsyu")
    assert shown(page) == wrong and saved() == [(yes, "1"), (no, "0")]
    assert page.get_by_role("button", name="Yes").bounding_box() == place
    page.reload()
    other = tab(first.address)
    assert shown(page) == shown(other) == wrong
    page.wait_for_timeout(GLANCE)
    page.get_by_role("button", name="No").click()
    expect(page.get_by_role("complementary")).to_contain_text("3 labelled")
    press(other, "y")
    expect(other.get_by_role("status")).to_contain_text("already labelled not sarcastic")

    first.process.kill()
    first.process.wait()
    page.wait_for_timeout(GLANCE)
    page.keyboard.press("y")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    second = server()
    page = tab(second.address)
    expect(page.get_by_role("complementary")).to_contain_text(re.compile(r"3 labelled\s+2 found"))
    assert shown(page) not in (yes, no, skipped, wrong)

    go(page, "earlier answer")
    page.get_by_label("Search").fill(no)
    expect(entries(page)).to_have_count(1)
    page.wait_for_timeout(GLANCE)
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
    page.wait_for_timeout(GLANCE)
    page.keyboard.press("n")
    expect(page.get_by_role("alert")).to_contain_text("Not saved: cannot write")
    assert shown(page) == text and len(saved()) == 1
    resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (most, most))
    press(page, "n")
    expect(page.locator("#alert")).to_be_empty()
    assert saved()[1] == (text, "0")


def test_a_double_press_and_space_after_a_click_give_one_label(server, tab):
    page = tab(server().address)
    page.wait_for_timeout(GLANCE)
    # The second press comes as soon as the next text does, however slow the machine is.
    page.evaluate("""() => {
      const press = () => document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "y", bubbles: true}));
      new MutationObserver(press).observe(document.getElementById("question"), {childList: true});
      press(), press();
    }""")  # noqa: E501
    expect(page.get_by_role("complementary")).to_contain_text("1 labelled")
    page.reload()
    page.wait_for_timeout(GLANCE)
    page.get_by_role("button", name="No").click()
    expect(page.get_by_role("complementary")).to_contain_text("2 labelled")
    page.wait_for_timeout(GLANCE)
    page.keyboard.press("Space")
    press(page, "s")
    expect(page.get_by_role("status")).to_have_text("Skipped.")
    assert [label for _, label in saved()] == ["1", "0"]


def test_a_slow_save_is_shown_and_drops_no_key(server, tab):
    page, held = tab(server().address), []
    page.route("**/*", lambda route: route.continue_() if held else held.append(route))
    texts = press(page, "yny", saving=False)
    expect(page.get_by_role("status")).to_have_text("Saving…")
    assert not Path("labels.csv").exists()
    scheme = shown(page)
    held[0].continue_()
    expect(page.get_by_role("complementary")).to_contain_text("3 labelled")
    assert saved() == list(zip(texts, "101", strict=True)) and shown(page) == scheme


def test_undo_says_what_it_undid_and_keeps_to_its_tab(server, tab):
    page = tab(address := server().address)
    one, two = press(page, "yn")
    other = tab(address)
    other.keyboard.press("u")
    expect(other.get_by_role("status")).to_have_text("Nothing to undo in this tab.")
    [three] = press(other, "y")
    go(page, "earlier answer")
    page.wait_for_timeout(GLANCE)
    entries(page).last.get_by_role("button", name="Change to no").click()
    expect(page.get_by_role("status")).to_have_text("Saved as not sarcastic.")
    go(page, "Label")
    page.keyboard.press("u")
    expect(page.get_by_role("status")).to_have_text(f"Undid your “no”. Now sarcastic again: {one}")
    page.keyboard.press("u")
    expect(page.get_by_role("status")).to_contain_text(f"without a label again: {two}")
    assert saved() == [(one, "1"), (three, "1")] and shown(page) == two


def test_the_lists_show_what_was_sought_and_download_what_they_show(server, tab):
    write_rows("reviews.jsonl", TICKETS)
    page = tab(server().address)
    yes, _, skipped = press(page, "yns")
    go(page, "Findings")
    expect(page.get_by_role("region", name="Summary")).to_contain_text("of 8 texts")
    expect(page.locator("#list mark.cue").nth(1)).to_be_visible()

    def agree(count):
        expect(entries(page)).to_have_count(count)
        rows = list(read_records(download(page, "CSV", "found.csv")))
        for row, text in zip(rows, entries(page).all_inner_texts(), strict=True):
            cells = row["sentence"], row["date"], row["product"], *row["reasons"].split("; ")
            assert text.split()[0] == row["rank"] and all(cell in text for cell in cells)
            assert f"id {row['id']}" in text
        return rows

    assert [row["id"] for row in agree(4)] == [
        row["id"] for row in sasi.find(TICKETS, seed="labels.csv")
    ]
    page.get_by_label("Confirmed by you").check()
    assert agree(1)[0]["sentence"] == yes
    page.get_by_label("Likeliest first").check()
    page.get_by_label("Search").fill('"way to go"')
    expect(page.locator("mark.found")).to_have_text(["Way to go"])
    agree(1)
    page.get_by_label("Search").fill("fin")
    expect(page.locator("details .whole mark.found")).to_be_visible()
    page.get_by_label("Search").fill("suitcase")
    page.get_by_label("Product").select_option(label=LONG_NAME + "blue")
    expect(entries(page)).to_contain_text(["id T2"])
    assert "T2" in Path(download(page, "report", "found.html")).read_text()

    go(page, "Label")
    go(page, "earlier answer")
    page.wait_for_timeout(GLANCE)
    entries(page).first.get_by_role("button", name="Remove").click()
    expect(entries(page)).to_have_count(1)
    page.get_by_label("Skipped").check()
    expect(entries(page)).to_contain_text([skipped])
    page.wait_for_timeout(GLANCE)
    page.get_by_role("button", name="Change to no").click()
    expect(entries(page)).to_have_count(0)
    assert saved() == [(yes, "1"), (skipped, "0")]


def test_findings_and_audit(server, tab):
    page = tab(server().address)
    [yes] = press(page, "y")
    go(page, "Findings")
    expect(entries(page)).to_have_count(30)
    page.get_by_role("button", name="Show more").click()
    expect(entries(page)).to_have_count(60)
    page.get_by_label("Search").fill("unheard-of")
    expect(page.get_by_role("status")).to_contain_text("No review matches")
    page.get_by_label("Search").fill("melted")
    page.get_by_label("Product").select_option(REVIEWS[-1]["product"])
    expect(page.locator(".sentence")).to_contain_text([HOSTILE])
    assert page.locator("#list svg, main script, #list b").count() == 0
    for kind, name in (("CSV", "found.csv"), ("xlsx", "found.xlsx")):
        assert [row["sentence"] for row in read_records(download(page, kind, name))] == [HOSTILE]
    assert b"'=1+1" in Path("found.csv").read_bytes()
    assert len(sasi.score(download(page, "model", "model.sasi"), [yes], reasons=False)) == 1

    go(page, "Audit")
    estimates = page.get_by_role("complementary", name="Estimates")
    expect(estimates.get_by_text("Too few labels to tell")).to_have_count(3)
    assert page.locator("mark").count() == 0
    press(page, "ynnnn" * 6)
    expect(estimates.get_by_text("95% interval")).to_have_count(3)
    expect(page.locator("#estimates")).to_contain_text("True share by stars")
    assert [row["source"] for row in read_records("labels.csv")] == ["label"] + ["audit"] * 30
    download(page, "report", "audit.html"), download(page, "CSV", "audit.csv")
    [share] = [row for row in read_records("audit.csv") if row["figure"] == "true share"]
    expect(estimates).to_contain_text(f"about {share['count']} of 61")
    assert f"About {share['count']} of 61 reviews" in Path("audit.html").read_text()
    page.emulate_media(media="print")
    expect(estimates).to_be_visible()
    expect(page.locator("blockquote")).to_be_hidden()
    page.emulate_media(media="screen")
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

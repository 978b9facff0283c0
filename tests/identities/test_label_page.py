"""The labelling page, in a real browser."""

import csv
import shutil

import pytest

from eventreid_data import open_store
from eventreid_data.identities.labelling import label

HOSTILE = ['</script><img src=x onerror="document.title=1">', "=1+1", 'Doe, "J"']


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens a store's page. The test fails if it has an error, or asks for anything outside."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 800}), []

    def opened(store, **options):
        label(store, tmp_path / "page.html", overwrite=True, **options)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda each: each.url.startswith("http") and faults.append(each.url))
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield opened
    context.close()
    assert faults == []


def track(page, key):
    return page.locator("main .track", has=page.get_by_text(key, exact=True))


def saved(page, path):
    with page.expect_download() as download:
        page.keyboard.press("Control+s")
    download.value.save_as(path)
    with path.open(encoding="utf-8", newline="") as file:
        return {row["key"]: (row["person"], row["status"]) for row in csv.DictReader(file)}


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def name(page, text):
    press(page, "n")
    page.keyboard.insert_text(text)
    press(page, "Enter")


def test_work_by_mouse_survives_a_reload_and_relabels_the_store(cli, open_page, scenes, tmp_path):
    page, file = open_page(scenes.store), tmp_path / "people.csv"
    track(page, "hall.h5/1").click()
    track(page, "yard.h5/2").click(modifiers=["Control"])
    page.click("#merge")
    page.locator(".person", has=page.get_by_text("yard.h5/2", exact=True)).locator("input").fill(
        "Ann"
    )
    track(page, "hall.h5/3").click()
    page.click("#discard")
    track(page, "hall.h5/4").drag_to(track(page, "hall.h5/1"))
    page.reload()

    labels = saved(page, file)
    assert {key: each for key, each in labels.items() if each != ("", "")} == {
        **dict.fromkeys(["hall.h5/1", "hall.h5/4", "yard.h5/2"], ("Ann", "confirmed")),
        "hall.h5/3": ("", "discarded"),
    }
    cli("relabel", scenes.store, file, "-o", tmp_path / "named")
    people = {each.key: each.person for each in open_store(tmp_path / "named").tracklets}
    assert (people["yard.h5/2"], len(people)) == ("Ann", len(labels) - 1)

    page.click("#undo")
    assert saved(page, file)["hall.h5/4"] == ("", "")


def test_two_tracks_seen_at_once_cannot_be_merged_or_named_alike(open_page, scenes, tmp_path):
    page = open_page(scenes.store)
    press(page, "Space", "ArrowRight", "m")
    assert "in view at once" in page.inner_text("#message")
    press(page, "Escape")
    name(page, "Ann")
    press(page, "ArrowLeft")
    name(page, "Ann")
    assert "in view at once" in page.inner_text("#message")
    assert saved(page, tmp_path / "people.csv")["hall.h5/1"] == ("", "")


def test_suggestions_stay_marked_until_confirmed_by_keyboard(open_page, scenes, tmp_path):
    page, file = open_page(scenes.store, run=scenes.run, threshold=0.5), tmp_path / "people.csv"
    suggested = saved(page, file)
    assert {status for _, status in suggested.values()} == {"suggested"}
    first = [key for key, each in suggested.items() if each == suggested["hall.h5/1"]]
    assert len(first) > 1

    press(page, "c")
    assert [key for key, (_, status) in saved(page, file).items() if status == "confirmed"] == first
    press(page, "ArrowUp", "s")
    labels = saved(page, file)
    assert labels[first[0]][0] != labels[first[1]][0]
    match = page.inner_text("#matches li >> nth=0 >> figcaption b")
    press(page, "1")
    labels = saved(page, file)
    assert labels[first[0]][0] == labels[match][0]
    press(page, "z", "z", "z")
    assert saved(page, file) == suggested
    press(page, "y")
    assert page.locator(".person.confirmed").count() == 1


def test_names_stay_text_through_the_page_and_the_file(cli, open_page, scenes, tmp_path):
    page = open_page(scenes.store)
    for text in HOSTILE:
        name(page, text)
        press(page, "ArrowDown")
    assert saved(page, tmp_path / "people.csv")["hall.h5/2"][0] == "'=1+1"
    cli("relabel", scenes.store, tmp_path / "people.csv", "-o", tmp_path / "named")

    page = open_page(tmp_path / "named")
    assert [each.input_value() for each in page.locator("main input").all()[:3]] == HOSTILE
    assert page.locator("img").count() == 0

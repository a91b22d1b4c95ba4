from playwright.sync_api import expect

from tests.datasets.factories import zip_of
from tests.media.samples import audio, image
from tests.support.browser import assert_accessible


def test_from_a_file_to_reviewed_labels(site):
    page = site.open("datasets/")
    page.get_by_role("link", name="Choose a file").click()
    file = {"name": "fruit.csv", "mimeType": "text/csv", "buffer": b"fruit;price\npear;1,20\nplum;\nfig;\n"}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_label("Separator")).to_contain_text("Semicolon (detected)")
    page.get_by_label("Separator").select_option(",")
    expect(page.get_by_role("alert")).to_contain_text("Row 2 has 2 cells")
    page.get_by_label("Separator").select_option(";")
    expect(page.get_by_role("cell", name="1,20")).to_be_visible()
    page.get_by_label("Expected").select_option("price")
    assert_accessible(page)
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Imported fruit.csv as version 1")).to_be_visible()

    page.get_by_label("Select row 2").check()
    page.get_by_label("Tag or value").fill("stone")
    assert_accessible(page)
    page.get_by_role("button", name="Apply").click()
    page.get_by_label("Tag", exact=True).select_option("stone")
    expect(page.get_by_text("1 of 3 rows match")).to_be_visible()
    page.get_by_role("cell", name="plum").click()
    page.get_by_label("fruit", exact=True).fill("damson")
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="edited since").click()
    expect(page.locator("ins").first).to_have_text("damson")

    outputs = [{"item_position": position, "output": "2,00"} for position in range(3)]
    experiment = site.api.post("/experiments/ingest", json={"dataset": "fruit", "outputs": outputs}).json()
    site.open(f"experiments/{experiment['id']}/").get_by_label("More").click()
    page.get_by_role("link", name="Save outputs to a dataset").click()
    page.get_by_role("button", name="Save outputs").click()
    page.get_by_role("link", name="Proposals 2").click()
    expect(page.get_by_text("damson")).to_be_visible()
    assert_accessible(page)
    page.keyboard.press("e")
    page.get_by_label("Proposed label").fill("3,00")
    page.keyboard.press("Escape")
    with page.expect_navigation():
        page.keyboard.press("y")
    expect(page.get_by_text("fig", exact=True)).to_be_visible()
    page.keyboard.press("n")
    expect(page.get_by_text("No proposals to review")).to_be_visible()
    assert [row["expected"] for row in site.api.get("/datasets/fruit/rows").json()["results"]] == ["1,20", "3,00", None]


def test_from_a_zip_to_playing_and_replacing_its_media(site):
    table = "clip,photo,said\nclips/a.wav,a.png,one\nclips/b.wav,,two"
    files = {"rows.csv": table, "clips/a.wav": audio(0, 2), "clips/b.wav": audio(1), "a.png": image(size=(640, 480))}
    page = site.open("datasets/import/")
    page.locator("input[type=file]").set_input_files({"name": "calls.zip", "mimeType": "", "buffer": zip_of(files)})
    expect(page.get_by_text("With 3 audio or image files")).to_be_visible()
    expect(page.locator("td img")).to_have_js_property("naturalWidth", 320)
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Imported calls.zip as version 1")).to_be_visible()

    player = page.locator("audio").first
    expect(player).to_have_js_property("readyState", 0)
    player.click(position={"x": 20, "y": 16})
    expect(player).to_have_js_property("duration", 2)
    expect(player).to_have_js_property("played.length", 1)
    assert_accessible(page)
    with page.expect_popup() as opened:
        page.get_by_role("img", name="PNG image").click()
    expect(opened.value.locator("img")).to_have_js_property("naturalWidth", 640)

    page.get_by_label("Open row 2").click()
    page.get_by_label("photo").set_input_files({"name": "b.jpg", "mimeType": "", "buffer": image(form="JPEG")})
    page.get_by_label("clip").set_input_files({"name": "b.wav", "mimeType": "", "buffer": b"words"})
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("b.wav: It is neither audio")
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("table").get_by_role("img", name="JPG image")).to_have_js_property("naturalWidth", 48)

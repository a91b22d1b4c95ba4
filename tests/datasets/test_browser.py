from playwright.sync_api import expect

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

import re

from evalsite.server.assets import static_url


def test_a_browser_keeps_the_stylesheet_for_a_year(client, db):
    address = re.search(r'rel="stylesheet" href="(.+?)"', client.get("/sign-in/").text)[1]
    reply = client.head(address)
    assert (reply.status_code, reply["Cache-Control"]) == (200, "max-age=31536000, public")


def test_the_address_changes_with_any_file(tmp_path):
    (tmp_path / "css").mkdir()
    addresses = []
    for colour in ("red", "blue", "red"):
        (tmp_path / "css/site.css").write_text(f"a {{ color: {colour} }}")
        addresses.append(static_url(tmp_path))
    assert addresses[0] == addresses[2] != addresses[1]

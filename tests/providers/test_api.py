URL = "/api/v1/providers"


def test_an_admin_adds_a_provider(admin, mock):
    reply = admin.api.post(URL, {"name": "local", "kind": "openai", "base_url": mock.url + "/"}, format="json")
    assert reply.status_code == 201
    assert (reply.data["name"], reply.data["base_url"], reply.data["has_key"]) == ("local", mock.url, False)

from history.reading import facts
from providers import actions
from tests.support.team import last_audit


def changes(action):
    return [(fact.before, fact.value) for fact in facts(last_audit(action).details) if fact.before is not None]


def test_a_change_is_logged_with_before_and_after_but_never_the_key(admin, provider):
    actions.update_provider(provider, max_concurrency=4, api_key="sk-secret", actor=admin.actor)
    assert changes("provider.updated") == [("none", "4")]
    assert "sk-secret" not in str(last_audit("provider.updated").details)


def test_so_are_prices(admin, provider):
    for dollars in (1, 2):
        actions.set_price(provider, "strong", input=dollars, output=3, actor=admin.actor)
    assert changes("provider.price_set") == [("1.0", "2.0")]
    actions.remove_price(provider, "strong", actor=admin.actor)
    assert changes("provider.price_removed") == [("2.0", "none"), ("3.0", "none")]

import hmac
import smtplib
import ssl
from base64 import b64decode, b64encode
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from alerts import formats, sending
from alerts.actions import delivering
from alerts.actions.channels import _host_of
from alerts.models import Channel, Delivery, Message
from history.models import AuditEntry
from history.news import News, tell
from prompts.actions import publish
from tests.alerts.steps import add_channel, add_rule, checked, deliver_now
from tests.experiments.factories import ingest, make_sums
from tests.promotions.steps import promote
from tests.support.results import scored

TEST = "/api/v1/alerts/channels/hook/test"


@pytest.fixture
def fired(editor, version, hook):
    scored(version, "FFFFF")
    add_rule(editor, channels=["hook"])


def test_a_webhook_is_signed_with_the_secret_that_was_shown(fired, hook, receiver):
    deliver_now()
    [(headers, body)] = receiver.received
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    digest = hmac.digest(b64decode(hook["secret"][6:]), signed, "sha256")
    assert headers["webhook-signature"] == f"v1,{b64encode(digest).decode()}"
    assert receiver.bodies[0]["data"].items() >= {"rule": "Tone drops", "value": 0, "sample": 5}.items()


def test_the_signature_is_that_of_the_specification_s_own_example():
    secret, id = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek"
    headers = formats.signed(secret, id, 1614265330, b'{"test": 2432232314}')
    assert headers["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_a_passing_fault_is_retried_under_one_id_and_when_asked(fired, receiver):
    receiver.replies = [(500, {}, b""), (429, {"retry-after": "900"}, b"")]
    deliver_now()
    delivering.deliver()
    assert len(receiver.received) == 1
    deliver_now()
    assert Delivery.objects.get().due_at > timezone.now() + timedelta(seconds=800)
    deliver_now()
    deliver_now()
    assert [outcome for _, outcome in Delivery.objects.get().history] == [f"Answered {n}." for n in (500, 429, 200)]
    assert len({headers["webhook-id"] for headers, _ in receiver.received}) == 1


def test_retries_end(fired, receiver):
    receiver.replies = [(503, {}, b"")] * 12
    for _ in range(12):
        deliver_now()
    assert (Delivery.objects.get().status, len(receiver.received)) == ("failed", 8)


@pytest.mark.parametrize("status", [307, 404])
def test_a_refusal_or_a_redirect_is_final(fired, receiver, status):
    receiver.replies = [(status, {"location": receiver.url}, b"")]
    deliver_now()
    deliver_now()
    assert (Delivery.objects.get().status, len(receiver.received)) == ("failed", 1)


def test_a_slow_receiver_is_given_up_on_for_now(fired, receiver, monkeypatch):
    monkeypatch.setattr(sending, "SECONDS", 0.1)
    receiver.delay = 1
    deliver_now()
    delivery = Delivery.objects.get()
    assert (delivery.status, delivery.history[0][1]) == ("pending", "The receiver did not answer within 0.1 seconds.")


def test_a_recovery_does_not_overtake_its_firing(fired, version, receiver):
    receiver.replies = [(500, {}, b"")]
    deliver_now()
    scored(version, "P" * 50)
    checked()
    checked(minutes_later=5)
    delivering.deliver()
    deliver_now()
    deliver_now()
    assert receiver.events == ["alert.fired", "alert.fired", "alert.recovered"]


def test_an_attempt_lost_with_its_worker_is_made_again(fired, receiver):
    delivering._claim()
    delivering.deliver()
    assert not receiver.received
    deliver_now()
    assert receiver.events == ["alert.fired"]


def test_slack_gets_escaped_text_and_its_error_is_logged(admin, receiver):
    add_channel(admin, receiver.url, name="<!channel> & co", kind="slack")
    receiver.replies = [(404, {}, b"no_service")]
    delivery = admin.api.post("/api/v1/alerts/channels/<!channel> & co/test").json()
    assert receiver.bodies[0]["text"].startswith("*Test of &lt;!channel&gt; &amp; co*")
    assert (delivery["status"], delivery["log"][0]["outcome"]) == ("failed", "Answered 404: no_service.")


def test_the_email_form_takes_a_pasted_list_and_names_a_wrong_address(admin, settings):
    settings.SENDS_EMAIL, settings.PUBLIC_URL = True, "https://evals.example.com"
    new = "/p/support/alerts/channels/new/?kind=email"
    assert "“b@” is not an email address." in admin.client.post(new, {"name": "m", "recipients": "a@x.org, b@"}).text
    saved = admin.client.post(new, {"name": "m", "recipients": "a@x.org; b@x.org,"})
    assert 'value="a@x.org, b@x.org"' in admin.client.get(f"{saved.url}edit/").text


def test_email_needs_a_mail_server_and_then_goes(admin, settings, mailoutbox):
    channel = {"name": "hook", "kind": "email", "recipients": ["team@example.com"]}
    assert "EVALSITE_EMAIL_URL" in admin.api.post("/api/v1/alerts/channels", channel).text
    settings.SENDS_EMAIL, settings.PUBLIC_URL = True, "https://evals.example.com"
    admin.api.post("/api/v1/alerts/channels", channel)
    assert admin.api.post(TEST).json()["status"] == "delivered"
    assert (mailoutbox[0].subject, mailoutbox[0].to) == ("[Support] Test of hook", ["team@example.com"])
    assert "https://evals.example.com/p/support/alerts/" in mailoutbox[0].body


@pytest.mark.parametrize(
    ("error", "words", "passing"),
    [
        (smtplib.SMTPNotSupportedError(), "lacks the encryption", False),
        (ssl.SSLCertVerificationError(), "not trusted", False),
        (ConnectionRefusedError(), "cannot be reached", True),
    ],
)
def test_a_mail_server_that_is_set_up_wrongly_is_not_taken_for_one_that_is_away(
    settings, monkeypatch, error, words, passing
):
    settings.SENDS_EMAIL = True
    monkeypatch.setattr(sending, "send_mail", Mock(side_effect=error))
    outcome = sending._mail(Channel(), letter("Hi"))
    assert (words in outcome.words, outcome.passing) == (True, passing)


def letter(text):
    return formats.Letter("id", "test", "Support", "Title", text, None, timezone.now(), {})


def test_a_long_text_is_cut_for_slack_between_escapes():
    [block] = formats.for_slack(letter("&" * 2000))["blocks"]
    assert block["text"]["text"] == "Title · Support\n" + "&amp;" * 596


def test_credentials_are_never_shown_again(admin, hook, receiver):
    receiver.replies = [(404, {}, b"Cannot POST /hooks/t0ps3cret")]
    admin.api.post(TEST)
    page = f"/p/support/alerts/channels/{hook['id']}/"
    pages = [page, f"{page}edit/", "/p/support/alerts/channels/", f"/admin/alerts/channel/{hook['id']}/change/"]
    shown = [admin.client.get(path) for path in pages] + [admin.api.get("/api/v1/alerts/channels")]
    assert {response.status_code for response in shown} == {200}
    stored = [list(model.objects.values()) for model in (Channel, Delivery, AuditEntry)]
    everything = str([response.text for response in shown] + stored)
    assert "t0ps3cret" not in everything
    assert hook["secret"] not in everything


def test_a_new_url_brings_a_new_secret_and_a_new_name_does_not(admin, hook, receiver):
    address = f"/api/v1/alerts/channels/{hook['id']}"
    assert admin.api.patch(address, {"name": "other"}).json()["secret"] is None
    assert admin.api.patch(address, {"url": receiver.url}).json()["secret"] not in (None, hook["secret"])


def test_only_an_admin_sets_or_tests_a_channel(approver, hook, receiver):
    assert approver.api.patch("/api/v1/alerts/channels/hook", {"url": receiver.url}).status_code == 403
    assert approver.api.post(TEST).status_code == 403
    assert approver.client.get("/p/support/alerts/channels/new/").status_code == 403


@pytest.mark.parametrize("url", ["", "ftp://example.com", "http://169.254.7.7/x", "http://a:b@example.com"])
def test_the_check_of_a_url_refuses(url):
    with pytest.raises(ValidationError, match="url"):
        _host_of(url)


def test_promotion_requests_and_experiments_go_to_channels_that_ask(pump, admin, editor, hook, receiver):
    add_channel(admin, receiver.url, name="news", events=["promotion.requested", "experiment.finished"])
    make_sums(editor, 2)
    ingest(editor, ["2", "3"], name="first")
    ingest(editor, ["2", "no"], name="second")
    publish("qa", [{"role": "user", "content": "{{q}}"}], actor=editor.actor)
    promote(editor, 1, override_reason="Needed now")
    for _ in range(4):
        deliver_now()
    said = [body["data"] for body in receiver.bodies]
    titles = ["Experiment completed: first", "Experiment completed: second", "Approval needed: promote qa v1"]
    assert [one["title"] for one in said] == titles
    assert "1 of 2 passed. Regression: 1 regressed, 0 improved" in said[1]["text"]
    listed = [editor.client.get("/p/support/alerts/", query).context["told"] for query in ({}, {"only": "alerts"})]
    assert [len(told) for told in listed] == [3, 0]


def test_nobody_hears_of_what_was_rolled_back(project):
    with transaction.atomic():
        tell(News(project.pk, "experiment.finished", "Done", "", "/"))
        assert Message.objects.exists()
        transaction.set_rollback(True)
    assert not Message.objects.exists()

from django.db import connection

from alerts.actions.channels import create_channel, delete_channel
from alerts.actions.delivering import address, write
from alerts.models import Delivery
from history.news import News


def test_a_channel_that_is_deleted_meanwhile_does_not_undo_the_event(admin):
    kept, gone = (
        create_channel(actor=admin.actor, name=name, kind="webhook", url="http://127.0.0.1")[0] for name in "ab"
    )
    delete_channel(gone, actor=admin.actor)
    address(write(News(admin.actor.project.pk, "experiment.finished", "Done", "", "/")), [kept, gone])
    connection.check_constraints()
    assert [delivery.channel for delivery in Delivery.objects.all()] == [kept]

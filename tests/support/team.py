"""A project with a member in each role, and an outsider who is the admin of another."""

from functools import cached_property

import pytest
from django.test import Client
from rest_framework.test import APIClient

from accounts.actions.keys import create_key
from accounts.actions.projects import create_project
from accounts.actor import Actor
from accounts.models import Membership, User
from accounts.roles import Role
from history.models import AuditEntry


class Member:
    def __init__(self, project, role, name=None):
        name = name or role.label
        self.user = User.objects.create(email=f"{name.lower()}@example.com", name=name)
        Membership.objects.create(project=project, user=self.user, role=role)
        self.actor = Actor.for_user(self.user, project)

    @cached_property
    def key(self):
        return create_key("tests", self.actor.role, actor=self.actor)

    @cached_property
    def api(self):
        return APIClient(headers={"Authorization": f"Bearer {self.key}"})

    @cached_property
    def client(self):
        client = Client()
        client.force_login(self.user)
        return client


@pytest.fixture
def project(db):
    return create_project("Support", user=None)


def _member(role):
    return pytest.fixture(lambda project: Member(project, role), name=role.value)


viewer, grader, editor, approver, admin = map(_member, Role)


@pytest.fixture
def outsider(db):
    return Member(create_project("Elsewhere", user=None), Role.ADMIN, "Outsider")


def last_audit(action):
    return AuditEntry.objects.filter(action=action).latest("pk")

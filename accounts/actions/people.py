"""Accounts. They belong to the instance, so no project's admin has any say over them."""

from typing import Any

from django.contrib.auth import authenticate
from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction

from accounts import mail, throttle
from accounts.actor import Actor
from accounts.links import reset_path, sign_in_path
from accounts.models import User
from accounts.roles import Role
from history.audit import record


def ensure_owner() -> User:
    """The instance's owner, who starts with no email or password and so can sign in only by a one-time link."""
    owner = User.objects.filter(is_owner=True).order_by("pk").first()
    return owner or User.objects.create(name="Owner", is_owner=True, password=make_password(None))


def check_password(email: str, password: str, *, address: str) -> User | None:
    """The person with this email and password, if any. Wrong guesses are throttled."""
    email = email.lower()
    throttle.attempt("password", email, address)
    user = authenticate(email=email, password=password)
    if user:
        throttle.forgive(email, address)
    return user


def create_account(email: str, name: str, password: str | None) -> User:
    user = User(email=email.lower(), name=name, password=make_password(None))
    if password is not None:
        _set_password(user, password)
    user.full_clean()
    user.save()
    return user


@transaction.atomic
def update_account(user: User, *, name: str, email: str, password: str = "") -> None:
    """A person changes their own account. An empty password leaves it as it is."""
    if not User.objects.select_for_update(no_key=True).filter(pk=user.pk, password=user.password).exists():
        raise PermissionDenied("Your password has just been changed. Sign in again.")  # or this would put it back
    before = {"name": user.name, "email": user.email}
    after = {"name": name, "email": email.lower()}
    user.email_confirmed &= after["email"] == user.email
    user.name, user.email = after["name"], after["email"]
    if password:
        _set_password(user, password)
    user.full_clean()
    user.save(update_fields=["name", "email", "email_confirmed", "password"])
    if before != after:
        _record(user, "account.changed", user, before=before, after=after)
    if password:
        _record(user, "account.password_changed", user)


def request_reset(email: str, *, address: str) -> None:
    """Email a link, if the address has an account. The caller is not told whether it has."""
    throttle.attempt("reset", email.lower(), address)
    if user := User.objects.filter(email=email.lower(), is_active=True).first():
        mail.send_link(user.email, "Choose a new Evalsite password", "accounts/reset.txt", reset_path(user))


@transaction.atomic
def reset_password(user: User, password: str) -> None:
    """For someone who has brought an emailed link."""
    _set_password(user, password)
    user.email_confirmed = True
    user.save(update_fields=["password", "email_confirmed"])
    _record(user, "account.password_changed", user)


@transaction.atomic
def confirm_email(user: User) -> None:
    """The address's real holder has arrived. Anyone could have typed it, so the old password and sessions end."""
    if not user.email_confirmed:
        user.email_confirmed = True
        user.set_unusable_password()
        user.save(update_fields=["password", "email_confirmed"])
        _record(user, "account.confirmed", user)


@transaction.atomic
def set_active(user: User, active: bool, *, owner: User) -> None:
    """A deactivated person's sessions and keys stop working in every project."""
    _require_owner(owner)
    if user.is_owner:
        raise ValidationError("The owner cannot be deactivated.")
    if User.objects.filter(pk=user.pk).exclude(is_active=active).update(is_active=active):
        _record(owner, "account.reactivated" if active else "account.deactivated", user)


@transaction.atomic
def issue_sign_in_link(user: User, *, owner: User) -> str:
    """For someone who has lost their password where no email is sent. The old one ends: it may be someone else's."""
    _require_owner(owner)
    if user != owner:
        user.set_unusable_password()
        user.save(update_fields=["password"])
    _record(owner, "account.link_issued", user)
    return sign_in_path(user)


def _require_owner(user: User) -> None:
    if not user.is_owner:
        raise PermissionDenied("Only the instance’s owner manages accounts.")


def _set_password(user: User, password: str) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise ValidationError({"password": error}) from error
    user.set_password(password)


def _record(by: User, action: str, user: User, **details: Any) -> None:
    for project in user.projects():
        record(Actor(project, Role.VIEWER, by.name, by), action, user, **details)

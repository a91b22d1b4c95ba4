from django.contrib.auth.hashers import make_password

from accounts.models import User


def ensure_owner() -> User:
    """The instance's owner, who starts with no email or password and so can sign in only by a one-time link."""
    owner = User.objects.filter(is_owner=True).order_by("pk").first()
    return owner or User.objects.create(name="Owner", is_owner=True, password=make_password(None))

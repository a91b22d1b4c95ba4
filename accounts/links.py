"""One-time links. A token covers the time of the last sign-in, so using it spends it."""

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.urls import reverse

from accounts.models import User


class SignInTokens(PasswordResetTokenGenerator):
    key_salt = "accounts.links"

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        # Django's own value drops the microseconds, which would leave a link good within that second.
        return f"{user.pk}{user.email}{user.password}{user.last_login and user.last_login.timestamp()}{timestamp}"


class ResetTokens(SignInTokens):
    """Sent only by email. It is spent by choosing a password, so a mail scanner that opens the link does no harm."""

    key_salt = "accounts.links.reset"


def sign_in_path(user: User) -> str:
    return reverse("sign-in-link", args=[user.pk, SignInTokens().make_token(user)])


def reset_path(user: User) -> str:
    return reverse("new-password", args=[user.pk, ResetTokens().make_token(user)])


def holder_of(user_id: int, token: str, kind: type[SignInTokens] = SignInTokens) -> User | None:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    return user if kind().check_token(user, token) else None

"""Limits on guessing passwords and on asking for emails, counted in the database so that processes share them."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db.models import Count, Q
from django.utils import timezone

from accounts.models import Attempt

MINUTES = 15
# The tightest limit is on the pair, so that one stranger cannot lock a person out, nor one person an office.
LIMITS = {"both": 5, "by_email": 50, "by_address": 100}


def attempt(purpose: str, email: str, address: str) -> None:
    """Count an attempt before it is made, so that many at once cannot slip through. Call outside a transaction."""
    Attempt.objects.filter(at__lt=timezone.now() - timedelta(minutes=MINUTES)).delete()
    this = Attempt.objects.create(purpose=purpose, email=email, address=address)
    by_email, by_address = Q(email=email), Q(address=address)
    counts = Attempt.objects.filter(by_email | by_address, purpose=purpose).aggregate(
        both=Count("pk", filter=by_email & by_address),
        by_email=Count("pk", filter=by_email),
        by_address=Count("pk", filter=by_address),
    )
    if any(counts[name] > limit for name, limit in LIMITS.items()):
        this.delete()
        raise ValidationError(f"Too many attempts. Try again in {MINUTES} minutes.", code="throttled")


def forgive(email: str, address: str) -> None:
    Attempt.objects.filter(purpose="password", email=email, address=address).delete()

"""API tokens. Only a hash is stored; a plain one is enough, as a token has 256 random bits."""

import hashlib
import secrets
from datetime import timedelta

from django.db import DatabaseError
from django.utils import timezone

from speechboard.accounts.models import ApiToken, User
from speechboard.core.database import is_database_outage


def create_token(user: User, name: str) -> str:
    secret = f"sb_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(user=user, name=name, digest=_digest(secret))
    return secret


def user_of_token(secret: str) -> User | None:
    token = ApiToken.objects.filter(digest=_digest(secret), user__is_active=True).select_related("user").first()
    if token is None:
        return None
    now = timezone.now()
    # A client that polls should not cost a write for each request.
    if token.last_used_at is None or now - token.last_used_at > timedelta(minutes=5):
        try:
            ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
        except DatabaseError as error:
            if not is_database_outage(error):  # A database that takes no writes can still be read.
                raise
    return token.user


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()

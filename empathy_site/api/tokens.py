"""Making API tokens, and knowing a request by one."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.utils import timezone
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from annotation.access import Scope
from annotation.errors import InputError, quoted
from annotation.models import Project
from annotation.names import required_name
from empathy_site.models import ApiToken

PREFIX = "empathy_"  # lets a scanner for leaked secrets recognise one
USUAL_DAYS, MOST_DAYS = 90, 3650
USE_RECORDED_EVERY = timedelta(minutes=10)  # so that reading does not write


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(user: User, name: str, role: str, project: Project | None = None, days: int = USUAL_DAYS) -> str:
    """Returns the token, which cannot be shown again."""
    if not 1 <= days <= MOST_DAYS:
        raise InputError(f"A token lasts from 1 to {MOST_DAYS:,} days.")
    name, secret = required_name(name, "Token"), PREFIX + secrets.token_hex(20)
    expires = timezone.now() + timedelta(days=days)
    try:
        with transaction.atomic():
            user.api_tokens.create(
                name=name, digest=_digest(secret), role=role, project=project, expires=expires
            )
    except IntegrityError:
        raise InputError(
            f"There is already a token called {quoted(name)}. Revoke it, or choose another name."
        ) from None
    return secret


def revoke(user: User, name: str) -> None:
    if not user.api_tokens.filter(name=name).delete()[0]:
        raise InputError(f"There is no token called {quoted(name)}.")


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiToken]:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise AuthenticationFailed("Send Authorization: Bearer <token>. Make one on your account page.")
        now, known = timezone.now(), ApiToken.objects.filter(digest=_digest(secret.strip()))
        if (token := known.filter(user__is_active=True).select_related("user").first()) is None:
            raise AuthenticationFailed("This token is unknown, or was revoked.")
        if token.expires <= now:
            raise AuthenticationFailed(f"This token expired on {token.expires:%Y-%m-%d}.")
        if token.last_used is None or now - token.last_used > USE_RECORDED_EVERY:
            known.update(last_used=now)
        vars(request)["scope"] = Scope(token.role, token.project_id)
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"

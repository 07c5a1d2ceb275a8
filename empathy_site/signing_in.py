"""Signing in with a password, and getting back in without one.

Tries are limited here by name. `limits` counts requests by address.
"""

import logging
from datetime import timedelta
from smtplib import SMTPException
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.core.mail import send_mail
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotation.models import Knock
from annotation.names import name_key
from empathy_site.accounts import sign_in_link

logger = logging.getLogger(__name__)

WINDOW = timedelta(minutes=15)
MAX_SIGN_INS, MAX_RESETS = 10, 3


def _key(purpose: str, name: str) -> str:
    return salted_hmac(purpose, name_key(name), algorithm="sha256").hexdigest()


def _may_try(key: str, most: int) -> bool:
    """A try is stored before it is counted, so that parallel ones cannot all come in under the limit."""
    Knock.objects.filter(created__lt=timezone.now() - WINDOW).delete()
    own = Knock.objects.create(key=key)
    if Knock.objects.filter(key=key).count() <= most:
        return True
    own.delete()
    return False


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        key = _key("sign-in", self.cleaned_data.get("username", ""))
        if not _may_try(key, MAX_SIGN_INS):
            raise forms.ValidationError(
                "Too many tries under this name. Wait 15 minutes, or use a sign-in link."
            )
        data = super().clean()
        if self.get_user():
            Knock.objects.filter(key=key).delete()
        return data


class ResetForm(forms.Form):
    name = forms.CharField(label="Username or e-mail address", max_length=254)


@login_not_required
def forgot(request: HttpRequest) -> HttpResponse:
    """The page says the same whether or not there is such an account."""
    form = ResetForm(request.POST or None)
    if asked := settings.SENDS_MAIL and form.is_valid():
        name = form.cleaned_data["name"]
        for user in User.objects.filter(Q(username=name) | Q(email__iexact=name), is_active=True).exclude(
            email=""
        ):
            if _may_try(_key("reset", user.email), MAX_RESETS):
                _send_link(user)
    context = {"form": form, "asked": asked, "sends_mail": settings.SENDS_MAIL}
    return render(request, "empathy_site/forgot.html", context)


def _send_link(user: User) -> None:
    text = (
        f"Someone asked to reset the password of {user.username}. This link signs you in once, within a day, "
        f"and lets you choose a new one:\n\n{sign_in_link(user)}?reset\n\nIf it was not you, ignore this."
    )
    try:
        send_mail("Your Empathy Site password", text, None, [user.email])
    except (OSError, SMTPException) as error:
        logger.error("A password reset could not be sent: %s", type(error).__name__)

"""Signing in by one-time link, passwords, and joining a project by invitation."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from annotation import audit, projects
from annotation.access import signed_in
from annotation.links import absolute
from annotation.models import Membership


class SignInTokens(PasswordResetTokenGenerator):
    """A token depends on the time of the last sign-in, so using it ends it."""

    key_salt = "empathy_site.sign_in"

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        return f"{user.pk}{user.password}{user.last_login}{timestamp}"


def sign_in_link(user: User) -> str:
    return absolute(reverse("sign_in_by_link", args=[user.pk, SignInTokens().make_token(user)]))


def _dead_link(request: HttpRequest, text: str) -> HttpResponse:
    return render(
        request, "notice.html", {"title": "This link is used or has expired", "text": text}, status=403
    )


@login_not_required
@never_cache
@require_GET
@transaction.atomic
def sign_in_by_link(request: HttpRequest, pk: int, token: str) -> HttpResponse:
    user = User.objects.select_for_update().filter(pk=pk, is_active=True).first()
    if user and SignInTokens().check_token(user, token):
        login(request, user)
        request.session["may_set_password"] = True  # the link is also the way back from a forgotten password
    elif request.user.pk != pk:
        return _dead_link(
            request, "The sign-in page says how to get a new one, under “Forgotten your password?”."
        )
    return redirect("account" if "reset" in request.GET else "home")


class EmailForm(forms.Form):
    email = forms.EmailField(label="Address", required=False, help_text="Only for resetting your password.")
    password = forms.CharField(
        widget=forms.PasswordInput, strip=False, required=False, help_text="If you have one."
    )


class JoinForm(UserCreationForm):  # type: ignore[type-arg]
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        if settings.SENDS_MAIL:
            self.fields["email"] = EmailForm.base_fields["email"]

    def save(self, commit: bool = True) -> User:
        self.instance.email = self.cleaned_data.get("email", "")
        return super().save(commit)  # type: ignore[no-any-return]


def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form_class = SetPasswordForm if request.session.get("may_set_password") else PasswordChangeForm
    data, link = request.POST, ""
    form = form_class(user, data if "new_password1" in data else None)
    email = EmailForm(data if "save_email" in data else None, initial={"email": user.email})
    if email.is_valid():  # the address can reset the password, so it is guarded like one
        if form_class is SetPasswordForm or user.check_password(email.cleaned_data["password"]):
            User.objects.filter(pk=user.pk).update(email=email.cleaned_data["email"])
            messages.success(request, "Your address is saved.")
            return redirect("account")
        email.add_error("password", "That is not your password.")
    if "reset" in data and user.is_superuser:
        if other := User.objects.filter(username=data["reset"].replace("\0", "").strip()).first():
            link = f"{sign_in_link(other)}?reset"
        else:
            messages.error(request, "There is no such user.")
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop("may_set_password", None)
        messages.success(request, f"Your password is set. Sign in as {user.username}.")
        return redirect("home")
    return render(
        request,
        "empathy_site/account.html",
        {"form": form, "email": email, "link": link, "sends_mail": settings.SENDS_MAIL},
    )


@login_not_required
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = projects.open_invitations().filter(token=token).first()
    if invitation is None:
        return _dead_link(request, "Ask the project's owner for a new invitation.")
    form = JoinForm(request.POST or None)
    if request.method == "POST" and (request.user.is_authenticated or form.is_valid()):
        with transaction.atomic():
            user = signed_in(request) if request.user.is_authenticated else form.save()
            projects.join(invitation, user)
            audit.record(user.username, "joined", invitation.project, f"as {invitation.role}")
        login(request, user)
        return redirect("home" if invitation.role == Membership.Role.ANNOTATOR else invitation.project)
    return render(request, "empathy_site/join.html", {"invitation": invitation, "form": form})

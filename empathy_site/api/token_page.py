"""The page on which a person makes and revokes their API tokens."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache

from annotation.access import READERS, Role, projects_of, signed_in
from annotation.forms import errors_into
from annotation.names import MAX_NAME
from empathy_site.api import tokens


class TokenForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME, help_text="What will use it.")
    role = forms.ChoiceField(
        choices=[(role.value, role.label) for role in reversed(READERS)],
        initial=Role.RESEARCHER,
        help_text="It can do what a member with this role can, and never more than you.",
    )
    days = forms.IntegerField(
        label="Days until it expires", min_value=1, max_value=tokens.MOST_DAYS, initial=tokens.USUAL_DAYS
    )

    def __init__(self, request: HttpRequest, data: Any = None) -> None:
        super().__init__(data)
        field = forms.ModelChoiceField(
            projects_of(request).order_by("pk"), empty_label="All my projects", required=False
        )
        field.label_from_instance = lambda project: project.name  # type: ignore[method-assign,assignment]
        self.fields["project"] = field
        self.order_fields(["name", "role", "project"])


@never_cache
def page(request: HttpRequest) -> HttpResponse:
    user, secret = signed_in(request), ""
    if name := request.POST.get("revoke", "").replace("\0", ""):
        tokens.revoke(user, name)
        messages.success(request, "The token no longer works.")
        return redirect("api_tokens")
    if (form := TokenForm(request, request.POST or None)).is_valid():
        with errors_into(form):
            secret = tokens.issue(user, **form.cleaned_data)
            form = TokenForm(request)
    own = user.api_tokens.select_related("project").order_by("-pk")
    context = {"form": form, "secret": secret, "tokens": own, "now": timezone.now()}
    return render(request, "empathy_site/tokens.html", context)

from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

import empathy_site.celery  # noqa: F401  (pages send jobs through it)
from empathy_site import accounts, health, signing_in
from empathy_site.api import token_page

handler500 = health.server_error
urlpatterns = [
    path("", include("annotation.urls")),
    path("", include("generation.urls")),
    path("", include("evaluation.urls")),
    path("", include("empathy_site.api.urls")),
    path("healthz", health.healthz),
    path(
        "sign-in/",
        LoginView.as_view(template_name="empathy_site/sign_in.html", form_class=signing_in.SignInForm),
        name="sign_in",
    ),
    path("sign-in/forgot/", signing_in.forgot, name="forgot"),
    path("sign-in/<int:pk>/<slug:token>/", accounts.sign_in_by_link, name="sign_in_by_link"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("account/", accounts.account, name="account"),
    path("account/tokens/", token_page.page, name="api_tokens"),
    path("join/<slug:token>/", accounts.join, name="join"),
]

"""The content security policy: nothing loads from another host, and no inline script runs."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

STRICT = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
# Charts, their legends and tables of agreement take their colours from style attributes.
WITH_CHARTS = (
    *("results", "result_charts", "report", "leaderboard", "scores", "job"),
    *("study", "new_study", "edit_study", "plan", "consensus", "discussion"),
)
FURTHER = {  # by the page's name
    **dict.fromkeys(WITH_CHARTS, "; style-src-attr 'unsafe-inline'"),
    "shared_report": "; style-src 'self' 'unsafe-inline'",  # it carries its stylesheet; its 404 does not
    "api": "; img-src 'self' data:",  # the icons in Swagger UI's stylesheet
}


def content_security_policy(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def add_policy(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        page = request.resolver_match.url_name if request.resolver_match else None
        response["Content-Security-Policy"] = STRICT + FURTHER.get(page or "", "")
        return response

    return add_policy

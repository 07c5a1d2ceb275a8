"""What the OpenAPI document says of every operation."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema

from empathy_site.api.errors import CODES, Error

REFUSALS = ", ".join(f"{status} {code}" for status, code in CODES.items())
READING = {"list": "List the {}, a page at a time.", "retrieve": "One of the {}."}


class Bearer(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "empathy_site.api.tokens.TokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer", "description": "Make one on your account page."}


class Schema(AutoSchema):
    def get_summary(self) -> str:
        action = self.view.action  # type: ignore[attr-defined]
        own = getattr(self.view, action).__doc__
        return str(
            own.replace("`", "") if own else READING[action].format(self.get_tags()[0].replace("-", " "))
        )

    def get_description(self) -> str:  # type: ignore[override]
        return self.view.__doc__ or ""

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        if operation := super().get_operation(*args, **kwargs):
            error = {"application/json": {"schema": self.resolve_serializer(Error, "response").ref}}  # type: ignore[arg-type]
            operation["responses"] |= {
                status: {"description": REFUSALS, "content": error} for status in ("4XX", "503")
            }
        return operation

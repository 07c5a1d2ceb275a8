"""Reads a request's body or query string as a typed settings class."""

from typing import Annotated, Any, get_origin

import orjson
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict
from pydantic import BaseModel, Field, InstanceOf, WithJsonSchema
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.request import Request

from annotation.access import MAX_ID
from annotation.bodies import json_object
from annotation.corpus.filters import Settings
from annotation.errors import InputError, validated

JSON, FORM = "application/json", "multipart/form-data"
BINARY = {"type": "string", "format": "binary"}
MAX_DEPTH = 20

File = Annotated[InstanceOf[UploadedFile], WithJsonSchema(BINARY)]  # type: ignore[type-arg]
Id = Annotated[int, Field(ge=1, le=MAX_ID)]


class Confirmation(Settings):
    confirm: str = Field("", description="The name of what is to be deleted.")


def media_types(model: type[BaseModel]) -> list[str]:
    """A body whose files are optional can also be JSON."""
    schema = model.model_json_schema()
    files = {
        name
        for name, field in schema["properties"].items()
        if BINARY.items() <= field.get("items", field).items()
    }
    return [JSON] * files.isdisjoint(schema.get("required", [])) + [FORM] * bool(files)


def read_body[Model: BaseModel](request: Request, model: type[Model]) -> Model:
    media_type = request.content_type.partition(";")[0].strip().lower()
    if media_type in (FORM, "application/x-www-form-urlencoded"):
        return _validated(model, _from_form(model, request.data))  # type: ignore[arg-type]
    if request.stream is None:
        return _validated(model, {})
    if media_type != JSON:
        raise UnsupportedMediaType(media_type, f"Send the body as {' or '.join(media_types(model))}.")
    return _validated(model, json_object(request))


def read_query[Model: BaseModel](request: Request, model: type[Model]) -> Model:
    return _validated(model, _from_form(model, request.query_params))


def _from_form(model: type[BaseModel], form: QueryDict) -> dict[str, Any]:
    """A list is its name repeated, and an object is JSON."""
    found: dict[str, Any] = {}
    for name, values in form.lists():
        kind = field.annotation if (field := model.model_fields.get(name)) else None
        if get_origin(kind) is list:
            found[name] = [value for value in values if value != ""]
        elif len(values) > 1:
            raise InputError(f"{name}: given {len(values)} times.")
        elif field and field.default is None and values[0] in ("", "null"):  # as the API's page sends it
            continue
        elif get_origin(kind) is dict or (isinstance(kind, type) and issubclass(kind, BaseModel)):
            try:
                found[name] = orjson.loads(values[0])
            except orjson.JSONDecodeError:
                raise InputError(f"{name}: in a form, this must be a JSON object.") from None
        else:
            found[name] = values[0]
    return found


def _validated[Model: BaseModel](model: type[Model], data: dict[str, Any]) -> Model:
    _require_storable(data)
    return validated(model, data)


def _require_storable(value: Any, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"The request is nested more than {MAX_DEPTH} levels deep.")
    if isinstance(value, str) and "\0" in value:
        raise InputError("Text cannot hold a NUL character.")
    for part in (
        [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else []
    ):
        _require_storable(part, depth + 1)

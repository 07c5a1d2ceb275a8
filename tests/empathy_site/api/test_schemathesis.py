"""Requests made up from the OpenAPI document. EMPATHY_TEST_EXAMPLES raises their number."""

import os
from collections import Counter

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.strategies import one_of
from schemathesis.checks import not_a_server_error
from schemathesis.generation import GenerationMode
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from empathy_site.wsgi import application
from tests.factories import make_study

EXAMPLES = int(os.environ.get("EMPATHY_TEST_EXAMPLES", 5))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.fixture
def one_connection():
    """Between requests Django would close it, with the test's transaction."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def cases_for(operation):
    cases = []

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode))
    def gather(case):
        cases.append(case)

    gather()
    return cases


def test_no_request_gets_a_server_error_or_an_undocumented_reply(api, objects, openapi, one_connection):
    schema = schemathesis.openapi.from_dict(openapi)
    schema.app = application
    schema.config.generation.update(with_security_parameters=False)
    schema.validate()
    states = [
        make_study(objects["datasets"], launched=False, name="draft"),
        make_study(objects["datasets"], name="open", steps={"consent": "I agree."}),
        objects["studies"],
        objects["rounds"].study,
    ]
    real = {"project": objects["projects"].pk, "dataset": objects["datasets"].pk, "study": states[1].pk}
    in_a_spec = {"dataset": "data", "protocol": "rating", "systems": ["sysA", "sysB"]}
    headers, statuses = {"Authorization": f"Bearer {api.token}", "Accept-Encoding": "identity"}, Counter()
    for operation in (found.ok() for found in schema.get_all_operations()):
        kind = operation.path.split("/")[3]
        for number, case in enumerate(cases_for(operation)):
            if number % 5 != 4:  # made-up ids and names would get no further than "there is no such thing"
                if "{id}" in operation.path:
                    case.path_parameters = {
                        "id": (states[number % 4] if kind == "studies" else objects[kind]).pk
                    }
                if isinstance(case.body, dict):
                    own = in_a_spec if "protocol" in case.body and kind == "studies" else real
                    case.body |= {name: own[name] for name in own if name in case.body or own is in_a_spec}
            with transaction.atomic():
                statuses[case.call_and_validate(headers=headers, checks=CHECKS).status_code] += 1
                transaction.set_rollback(True)
    assert statuses.keys() >= {200, 201, 202, 204, 400, 404}

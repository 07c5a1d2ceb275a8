import pytest

from annotation.models import Response


@pytest.fixture
def generate_with(dialogues, as_json, chat_server, tiny_encoder):
    """Runs a method against the stand-in chat server. Returns its result, and its responses by item."""

    def generate(method="few-shot", system="new", dataset="ed", options=(), **settings):
        chat = {"model": "mock", "api": chat_server.url, "encoder": tiny_encoder}
        changes = ({} if method in ("t5", "t5-user") else chat) | settings
        where = ["--dataset", dataset, "--method", method, "--system", system, *options]
        result = as_json("generate", *where, *(f"--set={name}={value}" for name, value in changes.items()))
        own = Response.objects.filter(system__name=system, system__dataset__name=dataset)
        return result, {response.item.key: response for response in own}

    return generate

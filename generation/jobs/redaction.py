"""Keys come from the environment only. This keeps them out of anything that a job stores."""

import os
import re

SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)S?(_|$)", re.IGNORECASE)
SHORTEST = 8  # a shorter value is a switch, such as HF_HUB_DISABLE_IMPLICIT_TOKEN=1
KEY = re.compile(
    r"\bhf_[A-Za-z0-9]{20,}|\bsk-[\w\-]{20,}"  # Hugging Face and OpenAI, wherever they came from
    r"|(?<=Bearer )\S+|(?<=://)[^/\s@:]*:[^/\s]+(?=@)"
    r"|(?:(?<=Signature=)|(?<=Credential=)|(?<=[?&]key=)|(?<=api_key=)|(?<=token=))[^&\s]+"
)
HIDDEN = "[hidden]"


def redacted(text: str) -> str:
    for name, value in os.environ.items():
        if len(value) >= SHORTEST and SECRET_VARIABLE.search(name):
            text = text.replace(value.strip() or value, HIDDEN)
    return KEY.sub(HIDDEN, text).replace("\0", "")

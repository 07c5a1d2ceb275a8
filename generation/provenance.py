"""The machine and the libraries behind a result."""

import platform
import sys
from importlib.metadata import version
from typing import Any

LIBRARIES = {
    **{
        name: name
        for name in ("torch", "transformers", "tokenizers", "bitsandbytes", "peft", "numpy", "scipy")
    },
    "sklearn": "scikit-learn",
}


def environment() -> dict[str, Any]:
    """Of the libraries that can shape a result, those that this process has loaded."""
    used = {name: version(name) for module, name in LIBRARIES.items() if module in sys.modules}
    own = {"empathy-site": version("empathy-site"), "python": platform.python_version()}
    device = "cpu"
    if "torch" in used:
        from generation.devices import best_device

        device = best_device()
    return {"device": device, "libraries": own | used}

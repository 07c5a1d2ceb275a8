"""Which device models run on."""

import subprocess
import sys
from functools import cache
from importlib.util import find_spec


def best_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


@cache
def find_device() -> str:
    """Asks in another process, so that a long-lived worker holds neither torch nor the GPU."""
    if find_spec("torch") is None:
        return "cpu"
    return subprocess.run([sys.executable, "-m", __name__], stdout=subprocess.PIPE, text=True).stdout or "cpu"


if __name__ == "__main__":
    print(best_device(), end="")

"""Which device models run on."""

import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def best_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def free_memory() -> int:
    """Bytes on the best device, with what torch holds there but does not use."""
    import psutil
    import torch

    if best_device() == "cuda":
        return int(
            torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() - torch.cuda.memory_allocated()
        )
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # a container's limit, which psutil does not see; or "max"
        return min(free, int(CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return free


@cache
def find_device() -> str:
    """Asks in another process, so that a long-lived worker holds neither torch nor the GPU."""
    if find_spec("torch") is None:
        return "cpu"
    return subprocess.run([sys.executable, "-m", __name__], stdout=subprocess.PIPE, text=True).stdout or "cpu"


if __name__ == "__main__":
    print(best_device(), end="")

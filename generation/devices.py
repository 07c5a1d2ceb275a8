"""Which device models run on."""

import ctypes
import platform
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # of mallopt(3)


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


def reuse_freed_memory() -> None:
    """For the rest of this process. Otherwise each training step faults its activations' pages in anew."""
    if platform.libc_ver()[0] == "glibc":
        for threshold in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(threshold, 2**31 - 1)


@cache
def find_device() -> str:
    """Asks in another process, so that a long-lived worker holds neither torch nor the GPU."""
    if find_spec("torch") is None:
        return "cpu"
    return subprocess.run([sys.executable, "-m", __name__], stdout=subprocess.PIPE, text=True).stdout or "cpu"


if __name__ == "__main__":
    print(best_device(), end="")

"""Runs a page's heavy work in a helper process.

One busy thread in the web process would hold Python's interpreter lock against every rater's request.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from typing import Any, ParamSpec, TypeVar

import django
from django.conf import settings
from django.db import close_old_connections

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

HELPERS = 2


def offload(work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    """Call `work`, a module-level function, elsewhere and wait. Its exceptions are raised here."""
    if not settings.OFFLOAD:
        return work(*args, **kwargs)
    try:
        future = _pool().submit(_call, work, args, kwargs)
    except BrokenProcessPool:  # a helper was killed since the last call
        _pool.cache_clear()
        future = _pool().submit(_call, work, args, kwargs)
    return future.result()


@cache
def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(HELPERS, multiprocessing.get_context("spawn"), initializer=_start_helper)


def _start_helper() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it without a traceback
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    django.setup()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _call(work: Callable[..., Result], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Result:
    close_old_connections()
    return work(*args, **kwargs)

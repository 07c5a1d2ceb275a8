"""Runs a page's heavy work in a helper process.

One busy thread in the web process would hold Python's interpreter lock against every rater's request.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

import django
from django.conf import settings
from django.db import close_old_connections

from annotation.bulk import collect_seldom
from annotation.lifeline import exit_with_parent

HELPER, HELPERS = "helper", 2
NICENESS = 10  # raters' requests get the processor first

_busy = [0] * HELPERS  # calls that each helper has in hand
_choosing = threading.Lock()
_pools: dict[int, ProcessPoolExecutor] = {}


def offload[**Arguments, Result](
    work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call `work`, a module-level function, elsewhere and wait. Its exceptions are raised here.

    The first idle helper takes it, so that what one call has loaded is usually there for the next.
    """
    if not settings.OFFLOAD or multiprocessing.current_process().name == HELPER:
        return work(*args, **kwargs)
    with _choosing:
        helper = _busy.index(min(_busy))
        try:
            future = _pool(helper).submit(_call, work, args, kwargs)
        except BrokenProcessPool:  # it was killed since the last call
            del _pools[helper]
            future = _pool(helper).submit(_call, work, args, kwargs)
        _busy[helper] += 1
    try:
        return future.result()
    finally:
        with _choosing:
            _busy[helper] -= 1


def _pool(helper: int) -> ProcessPoolExecutor:
    if helper not in _pools:
        _pools[helper] = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_helper)
    return _pools[helper]


def _start_helper() -> None:
    multiprocessing.current_process().name = HELPER
    os.nice(NICENESS)
    collect_seldom()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it without a traceback
    exit_with_parent()
    django.setup()


def _call[Result](work: Callable[..., Result], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Result:
    close_old_connections()
    try:
        return work(*args, **kwargs)
    finally:
        # A cycle of finished frames can hold a whole study's arrays, and collections are seldom.
        gc.collect(1)

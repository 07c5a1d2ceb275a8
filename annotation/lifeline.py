"""Ends a process that `multiprocessing` started, when its parent is killed."""

import multiprocessing
import os
import threading


def exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():

        def wait() -> None:
            parent.join()
            os._exit(0)

        threading.Thread(target=wait, daemon=True).start()

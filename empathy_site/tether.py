"""Lets no process of the site outlive the one that started it.

After a hard kill an orphan would keep the port, and the site could not start again.

    python -m empathy_site.tether MODULE ARGUMENT...   runs MODULE until standard input closes
"""

import os
import runpy
import signal
import sys
import threading
import time

GRACE_SECONDS = 3


def _stop_with_parent() -> None:
    os.read(0, 1)  # returns when the parent's end of the pipe closes
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)

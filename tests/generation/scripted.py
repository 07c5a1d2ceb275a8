"""A generator with no model, whose faults are settings. It notes every reply that it works out."""

import ctypes
import os
import signal
import time
from pathlib import Path

from generation.methods.base import Generator, Method, Output


class Scripted(Method):
    key = "scripted"
    summary = "Repeats the speaker."
    presets = {"small": {}}

    model: str
    batch_size: int = 1
    seconds: float = 0
    fault: str = "none"
    fits: int = 0  # the largest batch without the fault

    def load(self, dataset, progress):
        return Script(self, progress.locate(self.model), progress)


def worked_out(folder):
    notes = Path(folder, "worked-out")
    return notes.read_text().split() if notes.exists() else []


class Script(Generator):
    before = staticmethod(lambda done: None)

    def __init__(self, settings, source, progress):
        self.settings, self.folder, self.progress = settings, source.folder, progress
        self.provenance = {"revision": source.revision, "vocabulary": "none"}

    def generate(self, inputs, seed):
        for _, outputs in self.progress.batches(inputs, self.settings.batch_size, self.reply):
            yield outputs

    def reply(self, batch):
        self.before(len(worked_out(self.folder)))
        if len(batch) > self.settings.fits:
            match self.settings.fault:
                case "allocation":
                    bytearray(2**60)
                case "killed":
                    os.kill(os.getpid(), signal.SIGKILL)
                case "segfault":
                    ctypes.string_at(0)
                case "leak":
                    print("sending", os.environ["SERVICE_API_KEY"], flush=True)
                    raise ConnectionError(f"{os.environ['SERVICE_API_KEY']} was refused")
        time.sleep(self.settings.seconds)
        with Path(self.folder, "worked-out").open("a") as notes:
            notes.writelines(f"{one.key}\n" for one in batch)
        return [Output(one.key, one.turns[-1]["text"], {}) for one in batch]

    def losses(self, replies):
        """Two tokens at loss 1 for a short reply, and six at loss 3 for a long one."""
        yield [(2.0, 2) if len(text) < 12 else (18.0, 6) for _, text in replies]

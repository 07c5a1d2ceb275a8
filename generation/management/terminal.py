"""Progress on a terminal, for work that a command does or waits for."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from annotation.errors import InputError
from generation.jobs.execution import known_cause
from generation.jobs.progress import Progress
from generation.jobs.redaction import redacted


class Terminal(Progress):
    """The bar goes to standard error, and only to a terminal."""

    bar: Any = None

    def record(self, **fields: Any) -> None:
        if "stage" in fields and (self.bar is None or self.bar.desc != fields["stage"]):
            self.close()
            shape = {"desc": fields["stage"], "unit": fields["unit"], "initial": fields["done"]}
            self.bar = tqdm(total=fields["total"], disable=None, leave=False, **shape)
            self.bar.desc = fields["stage"]
            self.bar.bar_format = None if fields["total"] else "{desc} [{elapsed}]"
        if "done" in fields:
            self.bar.update(fields["done"] - self.bar.n)
            self.bar.refresh()

    def log(self, text: str, routine: bool = False) -> None:
        if not routine:
            tqdm.write(redacted(text), sys.stderr)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


@contextmanager
def terminal() -> Iterator[Terminal]:
    with tempfile.TemporaryDirectory() as scratch:
        progress = Terminal(Path(scratch))
        try:
            yield progress
        except KeyboardInterrupt:
            raise InputError("Stopped.") from None
        except Exception as error:
            if cause := known_cause(error):
                raise InputError(redacted(cause)) from None
            raise
        finally:
            progress.close()

"""How to add an optional part to this installation."""

import shlex
import sys
from importlib.metadata import distributions


def install_command(extra: str) -> str:
    """No index has the package, so it is named only to the pip of an environment that holds it already."""
    package = "empathy-site" if list(distributions(name="empathy-site")) else "."
    return shlex.join([sys.executable, "-m", "pip", "install", f"{package}[{extra}]"])

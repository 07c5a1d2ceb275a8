"""How to add an optional part to this installation."""

import json
import shlex
from importlib.metadata import distributions


def install_command(extra: str) -> str:
    """It names the folder, wheel or repository that the site came from, since no package index has it."""
    recorded = (found.read_text("direct_url.json") for found in distributions(name="empathy-site"))
    if not (source := json.loads(next(filter(None, recorded), "{}"))):
        return f'pip install ".[{extra}]"'
    git, editable = source.get("vcs_info"), source.get("dir_info", {}).get("editable", False)
    url = f"git+{source['url']}@{git['commit_id']}" if git else source["url"]
    return f"pip install {'--editable ' * editable}{shlex.quote(f'empathy-site[{extra}] @ {url}')}"

import re
import subprocess
import sys
from pathlib import Path

from tests.factories import corpus_rows, write_csv
from tests.services.clients import Rater
from tests.services.stacks import only_on


@only_on("sqlite")
def test_the_script_in_the_docs_runs_as_written(new_site):
    (script,) = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/api.md").read_text(), re.DOTALL
    )
    site = new_site(with_data=False)
    site.start()
    write_csv(site.folder / "outputs.csv", corpus_rows(5, systems=2))
    env = site.env | {"EMPATHY_TOKEN": site.run("token", "notebook").stdout.strip()}
    running = subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=site.folder,
        env=env,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    site.started.append(running)
    for _ in range(2):
        Rater(running.stdout.readline().split()[1]).answer_all()
    assert re.search(r"coherence +sysA +sysB +0 +0 +10", running.stdout.read())
    assert (running.wait(), len(script.splitlines())) == (0, 20)

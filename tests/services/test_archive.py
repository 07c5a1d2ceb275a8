from tests.local_site import LocalSite
from tests.services.clients import PAIR, Rater

EXPORTS = """
from django.core.management import call_command
for words in ("s", "demo-cause", "--dataset data"):
    call_command("export", *words.split(), "--format", "jsonl")
"""


def exports(site):
    return site.run("shell", "-v", "0", "-c", EXPORTS).stdout


def test_a_backup_restores_to_identical_exports_on_either_database(new_site, tmp_path):
    site, archive = new_site(), tmp_path / "site.zip"
    site.start("--no-worker", "--demo")
    links = site.launch(name="s", items=4, **PAIR)["links"]
    Rater(links["rater-1"]).answer_all()
    site.run("backup", archive)
    before = exports(site)
    assert all(f'"{column}"' in before for column in ("winner", "cause", "response"))
    assert "already holds data" in site.run("restore", archive, check=False).stderr

    (broken := tmp_path / "broken.zip").write_bytes(archive.read_bytes()[:-200])
    same_stack = new_site(with_data=False)
    assert "not a whole Empathy Site backup" in same_stack.run("restore", broken, check=False).stderr
    for restored in (same_stack, LocalSite(tmp_path)):
        restored.run("restore", archive)
        assert exports(restored) == before

    same_stack.start("--no-worker")
    Rater(links["rater-2"].replace(site.url, same_stack.url)).answer_all()
    assert len(same_stack.export("s")) == 2 * 4 * 3

import psutil

from tests.services.clients import PAIR, Rater, at_once


def test_several_web_processes_share_the_raters_on_postgresql_and_are_refused_on_sqlite(new_site):
    site = new_site()
    if "DATABASE_URL" not in site.env:
        for count, cause in ((2, "needs PostgreSQL"), (0, "from 1 to")):
            assert cause in site.run("serve", "--port", site.port, "--processes", count, check=False).stderr
        return
    site.start("--no-worker", "--processes", "2")
    links = site.launch(name="s", **PAIR, raters=[f"r{number}" for number in range(20)])["links"]
    at_once(lambda link: Rater(link).answer_all(), links.values())

    def uses_the_database(process: psutil.Process):
        return any(
            f":{c.raddr.port}/" in site.env["DATABASE_URL"] for c in process.net_connections() if c.raddr
        )

    assert sum(map(uses_the_database, site.processes())) == 2
    assert len([row for row in site.export("s") if row["criterion"] == "empathy"]) == 40 * 3

"""Each fault of benchmarks/faults.py once, under a light load. test_workers.py kills workers."""

import sys

import pytest

from benchmarks.faults import trial
from tests.local_services import find_initdb
from tests.programs import need
from tests.services.stacks import IMPATIENT

SIZE = {"raters": 4, "items": 200, "pause": 0.1}


def failures(run, fault):
    return set(run.rows[fault][0][0])


def require_nothing_lost(run):
    run.load.stop()
    found = run.load.audit()
    assert (found["lost"], found["doubled"], found["miscounted"], run.load.refusals) == (0, 0, 0, [])
    assert found["acknowledged"] > 20


@pytest.fixture(autouse=True)
def linux():
    need(sys.platform == "linux", "Linux, to limit the file size of a running process")


def test_on_sqlite_hard_kills_and_a_full_disk_lose_and_double_nothing():
    with trial(False, SIZE, outage=0, **IMPATIENT) as run:
        for what in ("serve", "web process"):
            run.kill(what)
        run.fill_disk(None)
        assert failures(run, "No file may grow") == {"503"}
        assert run.back_up() == 0
        require_nothing_lost(run)


def test_on_postgresql_kills_a_restart_redis_down_and_a_full_disk_lose_and_double_nothing():
    need(find_initdb(), "PostgreSQL (services suite)")
    with trial(True, SIZE, outage=0.3, **IMPATIENT) as run:
        run.kill("web server")
        run.restart_database(hard=True)
        assert failures(run, "SIGKILL: PostgreSQL") == {"503"}
        run.fill_disk(None)
        run.stop_redis()
        assert failures(run, "Redis down") == set()
        assert run.jobs() == {"done": 1}
        require_nothing_lost(run)

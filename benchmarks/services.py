"""PostgreSQL and Redis, for a benchmark's sites."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.local_services import Postgres, RedisServer, find_initdb, running_postgres


class Services(NamedTuple):
    postgres: Postgres
    redis: RedisServer

    def new_database(self) -> dict[str, str]:
        """The variables of an empty one."""
        return {"DATABASE_URL": self.postgres.new_database(), "REDIS_URL": self.redis.new_database()}


@contextmanager
def running_services(folder: Path, disk: Path | None = None) -> Iterator[Services]:
    """PostgreSQL keeps its data on `disk`, if that is given."""
    if not (initdb := find_initdb()):
        raise SystemExit("This benchmark needs PostgreSQL and Redis to be installed.")
    with running_postgres(initdb, disk) as postgres:
        (redis := RedisServer(folder)).start()
        try:
            yield Services(postgres, redis)
        finally:
            redis.kill()

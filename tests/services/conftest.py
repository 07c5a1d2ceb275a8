import pytest

from tests.factories import corpus_rows, write_csv
from tests.local_site import LocalSite


@pytest.fixture(scope="module", params=["sqlite", "postgresql and redis"])
def new_site(request, tmp_path_factory):
    """Makes sites on one of the two stacks, and kills whatever they left running."""
    sites = []

    def make(with_data=True, **variables):
        if request.param != "sqlite":
            variables["DATABASE_URL"] = request.getfixturevalue("new_postgres_database")()
            variables["REDIS_URL"] = request.getfixturevalue("redis_server").new_database()
        sites.append(site := LocalSite(tmp_path_factory.mktemp("site"), **variables))
        if with_data:
            site.run("import_data", write_csv(site.folder / "data.csv", corpus_rows(40)), "--dataset", "data")
        return site

    yield make
    for site in sites:
        site.kill()

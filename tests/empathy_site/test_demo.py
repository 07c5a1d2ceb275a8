from annotation.models import Rater, Study
from annotation.projects import site_owner
from empathy_site.demo.loading import load_demo
from tests.factories import RaterClient, exported


def test_the_demo_has_each_protocol_marked_simulated_with_open_seats(researcher):
    load_demo(site_owner())
    load_demo(site_owner())
    assert sorted(study.spec.protocol for study in Study.objects.all()) == ["ab", "cause", "rating"]
    home = researcher.get("/").text
    for guest in Rater.objects.filter(simulated=False):
        assert guest.get_absolute_url() in home
        assert RaterClient(guest).task()["number"] == 1
        assert {row["simulated"] for row in exported(guest.study)} == {1}
        assert "include simulated raters" in researcher.get(f"/studies/{guest.study_id}/results/").text

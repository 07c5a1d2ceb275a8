import io
import json
import re
import shlex
import subprocess
import tomllib
import zipfile
from xml.etree import ElementTree

import pytest
from django.core.management import CommandError
from django.test import Client
from markdown_it import MarkdownIt

from annotation.causes.consensus import decide
from annotation.causes.pairs import load_pairs
from annotation.causes.rounds import close_round
from annotation.corpus.filters import Selection
from annotation.corpus.selecting import save_sample
from annotation.errors import InputError
from annotation.models import Study
from annotation.pay.terms import change_terms
from annotation.raters import managing, seats
from evaluation.report.latex import PREAMBLE, escaped
from tests.crowds import CROWD, arrive
from tests.factories import (
    corpus_rows,
    exported,
    finish,
    make_dataset,
    make_study,
    mark_all,
    raters_of,
    team_study,
)

NAMES = ["T5_user & 100%", "[x] *{$a^b$}* ~#\\ <i>|α 共感😞"]
PEOPLE = ["Zed Q", "r10", "r2", "Ann", "Bo", "Cy"]


@pytest.fixture
def study(project, request):
    header, *rows = corpus_rows(30)
    dataset = make_dataset(project, [[*header[:3], *NAMES, "sysC"], *rows], "-d 'x'")
    settings = {
        "systems": [*NAMES, "sysC"],
        "items": 24,
        "raters": PEOPLE,
        "seed": 7,
        "plan": {"difference": 0.5},
    }
    settings |= {"name": "R&D_1 '<b>", "primary": {"a": NAMES[0], "b": NAMES[1], "criterion": "empathy"}}
    return finish(make_study(dataset, getattr(request, "param", "ab"), **settings))


def compiles(pdflatex, path):
    command = [pdflatex, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", path.name]
    done = subprocess.run(
        command, cwd=path.parent, capture_output=True, text=True, errors="replace", timeout=120
    )
    assert done.returncode == 0, done.stdout[-1500:]


def numbers(found):
    """Without the raters' names."""
    if isinstance(found, dict | list):
        return [
            number
            for part in (found.values() if isinstance(found, dict) else found)
            for number in numbers(part)
        ]
    return [] if isinstance(found, str) else [found]


@pytest.mark.parametrize("study", ["ab", "rating"], indirect=True)
def test_the_bundle_compiles_gives_the_same_numbers_and_reruns(
    study, command, as_json, tmp_path, pdflatex, monkeypatch
):
    command("report", "--study", study.name, "--output", folder := tmp_path / "report")
    compiles(pdflatex, folder / "report.tex")
    main = (folder / f"tables/{'ab' if study.spec.protocol == 'ab' else 'ratings'}.tex").read_text()
    assert r"T5{\_}user {\&} 100{\%}" in main
    assert re.search(
        r"Comparisons & Aspects & Win & Loss & Tie|Model & Empathy & Relevance & Fluency & Most", main
    )
    charts = {path.stem for path in folder.glob("charts/*")}
    assert len(charts) == {"ab": 9, "rating": 7}[study.spec.protocol]
    for name in charts:
        svg = (folder / f"charts/{name}.svg").read_text()
        assert "var(" not in svg and ElementTree.fromstring(svg).tag.endswith("svg")
        assert [(folder / f"charts/{name}.{kind}").read_bytes()[1:4] for kind in ("pdf", "png")] == [
            b"PDF",
            b"PNG",
        ]
    assert not any(b"Zed Q" in path.read_bytes() for path in folder.rglob("*.*"))

    found = as_json("analyze", folder / "data/judgments.csv")
    assert found == json.loads((folder / "data/results.json").read_text())
    assert numbers(found) == numbers(as_json("analyze", "--study", study.name))

    monkeypatch.chdir(folder)
    for line in re.findall(r"^    empathy-site (.*)", (folder / "README.txt").read_text(), re.MULTILINE):
        command(*shlex.split(line))
    again = finish(Study.objects.exclude(pk=study.pk).get())

    def shown(one):
        order = one.spec.raters
        return sorted((row["item_id"], order.index(row["rater"]), row["position"]) for row in exported(one))

    assert shown(again) == shown(study)


def test_every_character_compiles(pdflatex, tmp_path):
    text = " ".join(escaped(chr(code)) for code in [*range(1, 0x500), *range(0x2000, 0x2300)])
    (path := tmp_path / "all.tex").write_text(rf"{PREAMBLE}\begin{{document}}{text}\end{{document}}")
    compiles(pdflatex, path)


def test_names_stay_text_in_html_and_markdown(study, command):
    html = command("report", study.name, "--format", "html")
    assert "R&amp;D_1 &#x27;&lt;b&gt;" in html and "<i>" not in html and html.count("<svg") == 9
    assert not re.search(r"<script|<link|<img|href=\"[^#]|url\([^#]", html)
    rendered = MarkdownIt("gfm-like", {"linkify": False}).render(command("report", study.name))
    assert "[x] *{$a^b$}* ~#\\ &lt;i&gt;|α 共感😞 vs. sysC</td>" in rendered and "<em>" not in rendered
    assert "The primary comparison, fixed before any answer, was T5_user &amp; 100% against" in rendered
    assert re.search(r"The design had \d+% power for a difference of 0.5", rendered)


def test_a_crowds_report_tells_what_happened_and_holds_no_id_or_code(project, researcher):
    settings = {"crowd": CROWD | {"tasks_per_rater": 3}, "raters_per_item": 2, "checks": {"repeats": 0.3}}
    study = make_study(make_dataset(project), **settings)
    url = f"/studies/{study.pk}/report/"
    assert "no answers to report" in researcher.get(url).text
    people = [f"{n:024}" for n in (71, 72, 73)]
    for person in people:
        arrive(study, person)
    for rater in raters_of(study)[:2]:
        rater.answer()
    change_terms(study, reward="2.50")
    researcher.post(url, {"ethics": "Board 12/3"})
    page = researcher.get(url).text
    for fact in (
        "Provisional",
        "2 raters recruited on Prolific",
        "6 of 12 planned",
        "£2.50",
        "Board 12/3",
        "did not finish (1)",
    ):
        assert fact in page
    assert "Adjusted p" not in page
    with zipfile.ZipFile(io.BytesIO(researcher.get(f"{url}download/?format=zip").getvalue())) as bundle:
        everything = b"".join(map(bundle.read, bundle.namelist()))
        assert tomllib.loads(bundle.read("data/study.toml").decode())["crowd"]["tasks_per_rater"] == 3
    secrets = [
        *people,
        CROWD["completion_code"],
        study.crowd_token,
        *study.raters.values_list("token", flat=True),
    ]
    assert not any(secret.encode() in everything for secret in secrets)


def test_an_exclusion_after_the_close_is_no_early_stop_and_its_seats_stay_free(dataset, researcher):
    study = finish(make_study(dataset))
    path, rater = f"/studies/{study.pk}/", study.raters.first()
    researcher.post(f"{path}do/close/")
    managing.exclude(rater, "Careless", "", "owner")
    assert not any("closed by hand" in researcher.get(path + page).text for page in ("results/", "report/"))
    with pytest.raises(InputError, match="closed, and takes no further raters"):
        managing.add(study, "late", "owner")
    assert seats.reinstate(rater) == 0


def test_a_cause_study_has_a_report(project, command, tmp_path):
    study = team_study(project, posts=3, rounds=[{"kind": "shared", "posts": 5}, {"kind": "split"}])
    for n, rater in enumerate(raters_of(study)):
        mark_all(rater, n % 2)
    close_round(study, 1)
    first, second = load_pairs(study.units.all())[:2]
    decide(study.rounds.get(), first, "causes", first.majority, "lead", 0)
    decide(study.rounds.get(), second, "dropped", [], "lead", 0)
    command("report", study.name, "--output", tmp_path / "report.zip")
    report = zipfile.ZipFile(tmp_path / "report.zip").read("report.md").decode()
    assert "Cause sentences" in report and "Unitizing α" in report
    assert "in 1 round: 3 posts that every annotator got." in report
    assert "1 of 3 post-reply pairs: 1 settled by majority. The lead left out 1." in report


def test_the_link_is_read_only_and_can_be_revoked(study, researcher):
    url, stranger = f"/studies/{study.pk}/report/", Client()
    link = re.search(r"/s/\w+/", researcher.post(url, {"share": "on"}, follow=True).text)[0]
    page = stranger.get(link)
    assert "Human A/B test" in page.text and "Zed Q" not in page.text and "Bad week" not in page.text
    assert "no-store" in page["Cache-Control"] and stranger.post(link).status_code == 405
    researcher.post(url, {"share": "off"})
    revoked = stranger.get(link)
    assert revoked.status_code == 404 and "style-src 'self'" in revoked["Content-Security-Policy"]
    assert link not in researcher.post(url, {"share": "on"}, follow=True).text


def test_a_report_overwrites_no_folder_and_names_a_wrong_extension(study, command, tmp_path):
    (tmp_path / "mine.txt").write_text("x")
    for output, message in ((tmp_path, "not empty"), (tmp_path / "report.docx", "extension must be")):
        with pytest.raises(CommandError, match=message):
            command("report", study.name, "--output", output)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_the_methods_say_how_a_saved_sample_was_defined(researcher, dataset):
    save_sample(dataset, "pilot", Selection(items=5))
    study = finish(make_study(dataset, sample="pilot", items=4, seed=2, filter={"search": "week"}))
    assert (
        "4 items, drawn at random (seed 2) from a saved sample (5 drawn with seed 1) of the dataset “data”, "
        "narrowed for this study (containing “week”)."
    ) in researcher.get(f"/studies/{study.pk}/report/").text

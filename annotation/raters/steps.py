"""The steps before a rater's tasks, where the spec has them: consent, guidelines, practice and a quiz."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

from django.db import transaction
from django.utils import timezone

from annotation.documents import Json
from annotation.errors import InputError
from annotation.models import ConsentForm, Exercise, Rater, Study
from annotation.protocols import get_protocol
from annotation.raters.checks import Probe, known_probe
from annotation.raters.leaving import leave
from annotation.studies.crowd_spec import KnownItem, rounded_up
from annotation.studies.locking import lock_study
from annotation.studies.spec import StudySpec

Step = Rater.Step
QUIZ_TRIES = 2


def consent_in_force(study: int) -> ConsentForm | None:
    return ConsentForm.objects.filter(study=study).order_by("version").last()


@transaction.atomic
def publish_consent(study: Study, text: str, warning: str) -> ConsentForm:
    """For everyone who has not agreed yet."""
    lock_study(study.pk)
    current, new = consent_in_force(study.pk), {"text": text.strip(), "warning": warning.strip()}
    if not new["text"] or (current and [current.text, current.warning] == list(new.values())):
        raise InputError("The consent form is unchanged or empty, so there is no new version.")
    return study.consent_forms.create(version=current.version + 1 if current else 1, **new)


@contextmanager
def _at(rater: int, step: str) -> Iterator[Rater | None]:
    """The rater, locked, with their lease renewed. None if another click or tab has moved them on."""
    with transaction.atomic():
        found = Rater.objects.select_for_update(no_key=True).filter(pk=rater, step=step, exclusion="").first()
        yield found
        if found and found.step != Step.LEFT:
            found.last_seen, crowd = timezone.now(), found.study.spec.crowd
            found.lease_until = crowd.lease_end() if crowd and found.platform_id else None
            found.save(update_fields=["step", "last_seen", "lease_until", "consent_version", "consented"])


def _move_on(rater: Rater) -> None:
    order = [*rater.study.spec.opening_steps, ""]
    rater.step = order[order.index(rater.step) + 1]


def consent(rater: int, version: str, agrees: bool) -> None:
    """Agreeing to a version that has been replaced does nothing, so the new one is shown."""
    with _at(rater, Step.CONSENT) as found:
        if found and not agrees:
            leave(found, Rater.Outcome.NO_CONSENT)
        elif found and (form := consent_in_force(found.study_id)) and str(form.version) == version:
            found.consent_version, found.consented = form.version, timezone.now()
            _move_on(found)


def read_guidelines(rater: int) -> None:
    with _at(rater, Step.GUIDELINES) as found:
        if found:
            _move_on(found)


@dataclass(frozen=True)
class Posed:
    """A practice or quiz item as one rater gets it."""

    item: KnownItem
    probe: Probe
    shown: list[int]
    place: int  # from 1
    of: int
    attempt: int  # from 1


def pose(spec: StudySpec, rater: int, step: str, number: int) -> Posed:
    items = spec.known_items(step)
    attempt, place = divmod(number, len(items))
    probe, shown = known_probe(spec, items[place], Random(f"{spec.seed}:{rater}:{step}:{number}"))
    return Posed(items[place], probe, shown, place + 1, len(items), attempt + 1)


def next_exercise(rater: int, step: str) -> int:
    return Exercise.objects.filter(rater=rater, step=step).count()


def needed_to_pass(spec: StudySpec) -> int:
    return rounded_up(spec.steps.quiz_pass * len(spec.known_items(Step.QUIZ)))


def answer_exercise(rater: int, step: str, number: int, body: Json) -> None:
    """An answer stands: the same number again changes nothing."""
    with _at(rater, step) as found:
        if found is None or number != next_exercise(rater, step):
            return
        spec = found.study.spec
        posed, protocol = pose(spec, rater, step, number), get_protocol(spec.protocol)
        answer = protocol.parse(spec, screen := posed.probe.screen(posed.shown), body)
        passed = protocol.passes(screen, answer, posed.probe.expected)
        found.exercises.create(step=step, number=number, answer=answer, passed=passed)
        if posed.place < posed.of:
            return
        right = found.exercises.filter(step=step, number__gt=number - posed.of, passed=True).count()
        if step == Step.PRACTICE or right >= needed_to_pass(spec):
            _move_on(found)
        elif posed.attempt == QUIZ_TRIES:
            leave(found, Rater.Outcome.SCREENED_OUT)

"""What a researcher does about one rater, with its line in the audit log and what to tell them."""

from io import BytesIO
from pathlib import Path

from django.http import FileResponse

from annotation import audit
from annotation.causes import rounds
from annotation.errors import InputError, counted, quoted
from annotation.models import Rater, Study
from annotation.models.projects import new_token
from annotation.names import require_typed
from annotation.offload import offload
from annotation.projects import member_ids
from annotation.raters import erasing, offline, seats


def add(study: Study, name: str, actor: str) -> Rater:
    """They take free seats, or join its rounds."""
    rater = offload(rounds.add_annotator if study.spec.rounds else seats.add_rater, study, name)
    audit.record(actor, "added", rater)
    return rater


def exclude(rater: Rater, reason: str, rule: str, actor: str) -> str:
    seats.exclude(rater, reason, rule)
    audit.record(actor, "excluded", rater, ": ".join(filter(None, [rule, reason.strip()])))
    return f"{rater.name} is excluded. Their answers stay on record."


def reinstate(rater: Rater, actor: str) -> str:
    lost = seats.reinstate(rater)
    audit.record(actor, "reinstated", rater)
    taken = f" Others took {lost} of their seats meanwhile; answers there do not count." if lost else ""
    return f"{rater.name} counts again.{taken}"


def revoke_link(rater: Rater, actor: str) -> str:
    rater.study.require_own("links for raters")
    Rater.objects.filter(pk=rater.pk).update(token=new_token())
    audit.record(actor, "revoked the link of", rater)
    return f"The old link of {rater.name} no longer works. Their work is kept under a new one."


def give_to_member(rater: Rater, username: str) -> str:
    """An empty name takes the work off everyone's home page."""
    rater.study.require_own("links for raters")
    members = member_ids(rater.study.project_id)
    if rater.platform_id:
        raise InputError("A crowd rater's work cannot be given to a member.")
    if username and username not in members:
        raise InputError(f"{quoted(username)} is not a member.")
    Rater.objects.filter(pk=rater.pk).update(user=members.get(username))
    return f"This work is on {username or 'nobody'}'s home page."


def erase(rater: Rater, typed: str, actor: str) -> str:
    require_typed(rater.name, typed, "erase this person")
    done = f"from {erasing.erase(rater)} of this project's studies"
    audit.record(actor, "erased a person", rater.study, done)
    return f"The person is erased {done}. Backups and exports made earlier still hold them."


def send_workbook(rater: Rater, actor: str) -> FileResponse:
    content = BytesIO(offload(_workbook, rater))
    audit.record(actor, "exported the workbook of", rater)
    return FileResponse(content, as_attachment=True, filename=f"{rater.name.replace('/', '-')}.xlsx")


def _workbook(rater: Rater) -> bytes:
    offline.write_workbook(rater, buffer := BytesIO())
    return buffer.getvalue()


def read_workbook(rater: Rater, name: str, path: Path, actor: str) -> str:
    saved = counted(offload(offline.read_workbook, rater, name, path), "answer")
    audit.record(actor, "read the workbook of", rater, saved)
    return f"Saved {saved} of {rater.name}."

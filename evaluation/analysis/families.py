"""Every comparison that a table allows, before any test."""

from evaluation.analysis.contrasts import Member
from evaluation.analysis.judgments import Judgments
from evaluation.analysis.preferences import choice_family
from evaluation.analysis.ratings import score_family
from evaluation.analysis.supportive import pick_family


def members(judgments: Judgments, picks: bool = True) -> list[Member]:
    if judgments.kind != "rating":
        return list(choice_family(judgments))
    picked = [member for member in pick_family(judgments) if len(member.rows)] if picks else []
    return [*(member for member, *_ in score_family(judgments)), *picked]


def primary_member(judgments: Judgments) -> Member | None:
    return next(
        (one for one in members(judgments) if judgments.is_primary(one.a, one.b, one.criterion)), None
    )

"""How well each metric follows the judgments of a study on the same dataset."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import combinations, repeat

import numpy as np

from annotation.bulk import in_parts
from annotation.documents import Json
from annotation.models import Item, Study
from annotation.studies.progress import is_running
from evaluation.analysis.judgments import Judgments
from evaluation.analysis.refreshing import study_judgments
from evaluation.scoring.jobs import response_values
from evaluation.stats.basics import MIN_ITEMS, Codes, Values, combine, group_means
from evaluation.stats.correlation import spearman
from generation.models import Job


def correlations(pk: int, study: Study) -> Json:
    """For a finished scoring job. Only responses that were both scored and judged count."""
    job, judgments = Job.objects.get(pk=pk), study_judgments(study)
    return {
        "study": study.name,
        "protocol": study.spec.protocol,
        "simulated": bool(judgments and judgments.simulated),
        "running": is_running(study),
        "criteria": list(_by_criterion(job, judgments)) if judgments else [],
    }


def _by_criterion(job: Job, judgments: Judgments) -> Iterator[Json]:
    board, values = job.result, response_values(job)
    keys = dict(
        one
        for part in in_parts(job.items)
        for one in Item.objects.filter(pk__in=part).values_list("pk", "key")
    )
    places = {keys[pk]: place for place, pk in enumerate(job.items) if pk in keys}
    scored = {name: place for place, name in enumerate(board["order"])}
    item_at = np.array([places.get(key, -1) for key in judgments.items])
    # A subject is a system, or in an A/B study a pair of them.
    subjects = [*judgments.pairs, *((name,) for name in judgments.systems if not judgments.pairs)]
    sides = np.array([[scored.get(name, -1) for name in subject] for subject in subjects])
    rows = judgments.rows.where(
        (item_at[judgments.rows.item] >= 0) & (sides.min(1) >= 0)[judgments.rows.subject]
    )
    for number, criterion in enumerate(judgments.criteria):
        if not len((own := rows.where(rows.criterion == number)).value):
            continue
        unit = own.unit
        first = np.unique(unit, return_index=True)[1]
        item, side, human = item_at[own.item[first]], sides[own.subject[first]], group_means(unit, own.value)
        metric = values[item, side[:, 0]] - (values[item, side[:, 1]] if judgments.pairs else 0)
        leads = _leads(item, side, human)
        measured = _correlations(item, metric, human, bool(judgments.pairs))
        found = {
            column: measured[n] | _alike(board, column, leads) for n, column in enumerate(board["columns"])
        }
        yield {"criterion": criterion, "items": len(set(item)), "n": len(human), "metrics": found}


def _correlations(item: Codes, metrics: Values, human: Values, paired: bool) -> dict[int, Json]:
    """By column. Those that are defined for the same responses share their resamples."""
    alike, found = defaultdict(list), dict[int, Json]()
    for column, values in enumerate(metrics.T):
        alike[np.isnan(values).tobytes()].append(column)
    for columns in alike.values():
        defined = ~np.isnan(metrics[:, columns[0]])
        own = _defined(item[defined], metrics[defined][:, columns], human[defined], paired)
        found.update(zip(columns, own, strict=False))
    return found


def _defined(item: Codes, metrics: Values, human: Values, paired: bool) -> Iterable[Json]:
    if len(np.unique(item)) < MIN_ITEMS:
        return repeat({"value": None, "ci": None, "reason": f"fewer than {MIN_ITEMS} items"})
    if not np.ptp(human):  # mirroring a pair would make up some
        return repeat({"value": None, "ci": None, "reason": "no variation"})
    if paired:  # which system of a pair comes first is arbitrary, so both orders count
        item, metrics, human = np.tile(item, 2), np.vstack([metrics, -metrics]), np.append(human, -human)
    found = spearman(item, list(metrics.T), human)
    return (asdict(one) | {"reason": "no variation" if one.value is None else None} for one in found)


def _leads(item: Codes, side: Codes, human: Values) -> dict[tuple[int, int], float]:
    """By how much people put the first of two systems ahead, on the items that both were judged on."""
    if side.shape[1] == 2:
        pair = combine(*side.T)
        pairs = side[np.unique(pair, return_index=True)[1]].tolist()
        return dict(zip(map(tuple, pairs), group_means(pair, human).tolist(), strict=True))
    table = np.full((item.max() + 1, side.max() + 1), np.nan)
    table[item, side[:, 0]] = human
    return {
        (a, b): np.nansum(table[:, a] - table[:, b]) for a, b in combinations(np.unique(side).tolist(), 2)
    }


def _alike(board: Json, column: str, leads: dict[tuple[int, int], float]) -> Json:
    """Of the pairs of systems that neither side ties, how many the leaderboard orders as they do."""
    ranks = [board["ranks"][name][column] for name in board["order"]]
    signs = [
        (ranks[b] - ranks[a]) * lead
        for (a, b), lead in leads.items()
        if ranks[a] and ranks[b] and ranks[a] != ranks[b] and abs(lead) > 1e-9
    ]
    return {"pairs": len(signs), "pairs_ordered_alike": int(sum(sign > 0 for sign in signs))}

"""Scores a file of responses, with no import and nothing stored."""

from annotation.corpus.filters import ALL_SPLITS, Selection, draw_rank
from annotation.corpus.parsing import ParsedFile
from annotation.errors import InputError, listed
from annotation.models import Project
from annotation.names import REFERENCE
from evaluation.metrics.base import Available
from evaluation.metrics.lexicons import Lexicon
from evaluation.metrics.scope import Case, Scope
from evaluation.scoring.board import Scores, score
from evaluation.scoring.spec import ScoringSpec
from generation.jobs.progress import Progress
from generation.provenance import environment


def score_file(
    parsed: ParsedFile,
    spec: ScoringSpec,
    progress: Progress,
    project: Project | None,
    lexicon: Lexicon | None,
) -> tuple[Scores, list[Case]]:
    rows, name, wanted = list(parsed.items), parsed.table.name, spec.selection
    if wanted.sample or wanted.filter.model_dump(exclude={"split"}, exclude_defaults=True):
        raise InputError(
            "A file can be narrowed by --split and --limit only. Import it to use the other filters."
        )
    if unknown := [system for system in spec.systems if system not in parsed.systems]:
        raise InputError(f"{name} has no system {listed(unknown)}. It has {listed(parsed.systems)}.")
    has = {f"{field}s": any(field in row.fields for row in rows) for field in ("context", "emotion")}
    available = Available(
        name, project, parsed.has_references, methods=frozenset(), lexicon=bool(lexicon), **has
    )
    spec = spec.settled(available, parsed.systems, [row.fields.get("split", "") for row in rows])
    if (split := spec.selection.filter.split.casefold()) not in ("", ALL_SPLITS):
        rows = [row for row in rows if row.fields.get("split", "").casefold() == split]
    needed = set(spec.needed)
    shared = [row for row in rows if needed <= {*row.responses, *[REFERENCE] * bool(row.references)}]
    if not shared:
        raise InputError(
            f"{name} has no item ({spec.selection.describe()}) with each of {listed(spec.needed)}."
        )
    if (wanted.items or 0) >= len(shared):
        spec.selection = Selection(filter=spec.selection.filter, seed=wanted.seed)
    # The order of a dataset's draw, so that a file and its dataset get the same items and resamples.
    cases = [
        Case(
            row.key,
            row.fields.get("context", ""),
            row.fields.get("emotion", ""),
            [text for _, text in row.references],
            row.responses,
        )
        for row in sorted(shared, key=lambda row: draw_rank(wanted.seed, row.key))[: wanted.items]
    ]
    scope = Scope(cases, spec.systems, parsed.likely_kind, progress, project, lexicon=lexicon)
    scores = score(spec, scope, len(rows) - len(shared))
    scores.board["provenance"] = progress.provenance | environment()
    return scores, cases

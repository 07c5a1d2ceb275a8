"""What the columns of a table of judgments can be, and which is which."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from annotation.errors import MAX_LISTED, InputError, listed
from annotation.files.coded import coded
from annotation.files.table import LISTED_COLUMNS, Aliases, Table, header_key, row_error

EXPORTED = (
    *("reply_id", "position", "primary", "scale_min", "scale_max", "raters_per_item", "simulated", "counted"),
    *("assisted", "model_labelled", "ended_at_look", "length", "length_a", "length_b", "start", "end"),
    *("spans", "no_cause", "flagged", "comment", "round", "guidelines", "revision", "answered_at"),
)
ALIASES = {
    "item_id": ["item_id", "item", "post_id", "post", "dialog_id", "dialogue_id", "id", "idx", "HITId"],
    "rater": [
        *("rater", "rater_id", "annotator", "annotator_id", "worker", "worker_id", "participant"),
        *("participant_id", "evaluator", "evaluator_id", "PROLIFIC_PID"),
    ],
    "criterion": ["criterion", "question", "aspect", "dimension"],
    "system": ["system", "model", "model_type"],
    "score": ["score", "rating"],
    "system_a": ["system_a", "model_a"],
    "system_b": ["system_b", "model_b"],
    "pair": ["cmp_key"],
    "winner": ["winner", "choice", "preference"],
    "sentence": ["sentence_index", "sentence"],
    "cause": ["cause", "is_cause", "is_trigger"],
    "text": ["text", "sentence_text", "sentence"],
    "context": ["context", "post", "dialogue", "history", "speaker_uttr", "instruction", "prompt", "input"],
    "response": ["response", "output", "generated"],
    "response_a": ["response_a", "response1", "output_a"],
    "response_b": ["response_b", "response2", "output_b"],
    "reply": ["reply", "reference"],
    "tagged": ["tagged"],
    "quote": ["quote", "cause_text"],
    "seconds": ["seconds", "WorkTimeInSeconds"],
    **{role: [role] for role in EXPORTED},
}
# Of a wide sheet's columns of answers: what each holds, and what its name stands for.
WIDE = {
    "criterion_score": ("score", "criterion"),
    "system_score": ("score", "system"),
    "rater_score": ("score", "rater"),
    "criterion_winner": ("winner", "criterion"),
    "rater_winner": ("winner", "rater"),
}
METADATA, IGNORE, ORIGIN = "metadata", "ignore", "origin"
ROLES = [*ALIASES, *WIDE, METADATA, IGNORE]
JOINED = {"item_id": "/", "context": "\n\n"}  # several columns can share these roles
CRITERIA = {
    *("empathy", "relevance", "fluency", "coherence", "informativeness", "naturalness", "quality", "overall"),
    *("helpfulness", "consistency", "engagingness", "specificity", "mostsupportive"),
}
MTURK = re.compile(r"^(?:Input|Answer)\.", re.IGNORECASE)
PLATFORM_IDS = ("workerid", "prolificpid")  # columns of raters that name people on a crowd platform
TRACES = (*PLATFORM_IDS, "assignmentid", "sessionid", "participantid", "ipaddress")  # which lead to a person
NUMBERED_RATER = re.compile(r"(?:annotator|rater|judge|worker)\d+")
BETTER = re.compile(r"(.+)[\s_]([^\s_]+)[\s_]better", re.IGNORECASE)  # overall_writer_better
NUMBER_OR_GAP = re.compile(r"\s*(?:-?\d+(?:[.,]\d+)?|\{\}|NA)?\s*")
PER_FILE = 10**9  # in a table made of several files, row numbers count on from a multiple of this


@dataclass(frozen=True)
class Tidy(Table):
    """A row for each judgment, with the roles settled. Its rows keep their numbers in the user's files."""

    settled: Mapping[int, str] = field(default_factory=dict)
    files: tuple[str, ...] = ()  # if there are several
    sheet: tuple[tuple[str, str, str], ...] = ()  # the file's own columns: name, role, first cell
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "rows", coded(self.rows))

    @property
    def sources(self) -> list[str]:
        """The first few files' names."""
        return list(dict.fromkeys(self.files or [self.name]))[:MAX_LISTED]

    def roles(self, aliases: Aliases, chosen: Mapping[str, str]) -> dict[int, str]:
        return {index: role for index, role in self.settled.items() if role not in (METADATA, IGNORE)}

    def error(self, row: int, cause: str) -> InputError:
        return row_error(self.files[row // PER_FILE] if self.files else self.name, row % PER_FILE, cause)

    def missing(self, role: str) -> InputError:
        own = [name for name, *_ in self.sheet] or self.columns
        return self.error(
            self.header_row, f"no column for {role}. The columns are {listed(own, LISTED_COLUMNS)}"
        )

    def place(self, row: int) -> str:
        return f"row {row % PER_FILE}" + (f" of {self.files[row // PER_FILE]}" if self.files else "")


def after(role: str, column: str) -> str:
    """What follows one of the role's names in a column's: the gpt of rating_gpt. Empty if nothing does."""
    names = "|".join(sorted(ALIASES[role], key=len, reverse=True))
    found = re.match(rf"\s*(?:{names})[\s_.:\-]+(.*\S)", MTURK.sub("", column), re.IGNORECASE)
    return found[1] if found else ""


def column_roles(table: Table, chosen: Mapping[str, str]) -> dict[int, str]:
    """`chosen` (column: role) overrides the usual names."""
    roles = {table.column(name): role for name, role in chosen.items()}
    for role in ("score", "winner"):
        if len(several := [index for index, given in roles.items() if given == role]) > 1:
            roles |= dict.fromkeys(several, f"criterion_{role}")
    # Each column gets a name that is its alone, since MTurk's prefixes may hide a repeat.
    bare = [f"\0{n}" if n in roles else MTURK.sub("", column) for n, column in enumerate(table.columns)]
    fixed = {bare[index]: role for index, role in roles.items()}
    shared = {role for role in roles.values() if role in JOINED}
    single = {role: names for role, names in ALIASES.items() if role not in shared}
    if (
        "item_id" in single
        and table.has("id")
        and table.has("post")
        and " " in table.rows[0][1][table.column("post")]
    ):
        single["item_id"] = [name for name in single["item_id"] if name != "post"]  # it holds the text
    for role in single:
        if list(roles.values()).count(role) > 1:
            table.roles({role: []}, {name: own for name, own in chosen.items() if own == role})
    roles = replace(table, columns=bare).roles(single, fixed)
    keys = {header_key(column): index for index, column in enumerate(table.columns)}
    if "context" not in shared and roles.get(keys.get("instruction", -1)) == "context" and "input" in keys:
        roles.setdefault(keys["input"], "context")
    if not {"score", "winner", "cause", *WIDE} & {*roles.values()}:
        roles |= _wide(table, roles)
    return roles


def _wide(table: Table, roles: Mapping[int, str]) -> dict[int, str]:
    """The columns of answers, where their names say what they are."""
    free = {index: column for index, column in enumerate(table.columns) if index not in roles}
    keys, known = {n: header_key(MTURK.sub("", column)) for n, column in free.items()}, set(roles.values())
    answer = "winner" if known & {"system_a", "response_a", "pair"} else "score"
    if better := [index for index, column in free.items() if BETTER.fullmatch(column[:200])]:
        return dict.fromkeys(better, "criterion_winner")
    if len(prefixed := [index for index, column in free.items() if after(answer, column)]) > 1:
        by_system = answer == "score" and "system" not in known
        return dict.fromkeys(prefixed, "system_score" if by_system else f"criterion_{answer}")
    raters = [index for index, key in keys.items() if NUMBERED_RATER.fullmatch(key)]
    if raters and "rater" not in known:
        return dict.fromkeys(raters, f"rater_{answer}")
    named = [index for index, key in keys.items() if key in CRITERIA]
    named += [
        index
        for index, column in free.items()
        if column.lower().startswith("answer.")
        and all(NUMBER_OR_GAP.fullmatch(row[index]) for _, row in table.rows)
    ]
    return dict.fromkeys(named, f"criterion_{answer}")

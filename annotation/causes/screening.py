"""Lee et al.'s four rules for leaving out posts and replies, which run before a cause study's draw."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from annotation.corpus.selecting import matching, select_items
from annotation.corpus.sentences import split_sentences
from annotation.errors import InputError, counted, quoted
from annotation.models import Dataset, Response, Study
from annotation.models.corpus import reply_id
from annotation.names import REFERENCE
from annotation.studies.spec import Override, Rule, StudySpec

RULES = {
    "no_reply": "Posts with no reply",
    "no_words": "Posts with no words",
    "only_quote": "Replies that only quote",
    "too_long": "Posts of over 1,000 sentences",
}
MAX_SENTENCES = 1000
# Fewer words than these can repeat by chance: "me too", or a stock phrase of sympathy.
MIN_WORDS_OF_POST, MIN_WORDS_OF_REPLY = 5, 12
QUOTED_LINE = re.compile(r"^[ \t]*(?:>|&gt;)(.*)$", re.MULTILINE)
QUOTE_MARKUP = re.compile(
    r"\[quote[^\]]{0,200}\].{0,20000}?\[/quote\]|<blockquote>.{0,20000}?</blockquote>",
    re.IGNORECASE | re.DOTALL,
)
ATTRIBUTION = re.compile(r"^[^\n:]{0,80}\b(?:said|wrote):|click to expand", re.IGNORECASE)


@dataclass(frozen=True)
class Catch:
    item: int
    key: str
    reply_id: str
    rule: Rule
    why: str
    kept: bool


@dataclass(frozen=True)
class Screening:
    posts: dict[int, list[int]]  # in drawn order, each with its replies; none if it is kept without one
    caught: list[Catch]


def _words(text: str) -> str:
    """Without case and punctuation, and with a space at each end so that only whole words match."""
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])


def _post_faults(text: str, has_reply: bool) -> Iterator[tuple[Rule, str]]:
    if not has_reply:
        yield "no_reply", f"Nobody replied to {quoted(text)}"
    if not any(character.isalnum() for character in text):
        yield "no_words", f"All it says is {quoted(text)}"
    if len(text) > 2 * MAX_SENTENCES and (sentences := len(split_sentences(text))) > MAX_SENTENCES:
        yield "too_long", f"It has {sentences:,} sentences"


def _quotes(reply: str, post_words: str, earlier_words: Sequence[str]) -> str:
    """Why the reply only quotes, or nothing."""
    if "\n" not in reply.strip() and (line := QUOTED_LINE.match(reply)):
        # Where line breaks were stripped, a reply's own words run on after its quotation.
        words = _words(line[1])
        copied = any(words in source for source in (post_words, *earlier_words))
        return f"It repeats, as a quotation, {quoted(line[1].strip())}" if copied else ""
    rest = QUOTE_MARKUP.sub("", QUOTED_LINE.sub("", reply))
    own = _words(ATTRIBUTION.sub("", rest))
    if rest != reply and not own.strip():
        return f"Nothing stands outside the quotation in {quoted(reply)}"
    count = len(own.split())
    if count >= MIN_WORDS_OF_POST and own in post_words:
        return f"The post has the same words: {quoted(reply)}"
    if count >= MIN_WORDS_OF_REPLY and any(own in words for words in earlier_words):
        return f"An earlier reply has the same words: {quoted(reply)}"
    return ""


def screen(dataset: Dataset, spec: StudySpec, first: int | None = None) -> Screening:
    """`first` keeps to that many posts at the start of the draw."""
    drawn = select_items(dataset, spec.model_copy(update={"items": None}))[:first]
    pool = dataset.items.filter(pk__in=drawn) if first else matching(dataset, spec)
    replies = defaultdict(list)
    found = Response.objects.filter(item__in=pool, system__name=REFERENCE).order_by("number")
    for item, pk, key, number, text in found.values_list("item", "pk", "key", "number", "text").iterator():
        replies[item].append((pk, reply_id(key, number), text))
    overrides, caught, passed = set(spec.keep), [], {}

    def leaves_out(item: int, key: str, reply: str, rule: Rule, why: str) -> bool:
        kept = bool({Override(rule=rule), Override(rule=rule, item=key, reply=reply)} & overrides)
        caught.append(Catch(item, key, reply, rule, why, kept))
        return not kept

    for item, key, post in pool.order_by("pk").values_list("pk", "key", "context").iterator():
        faults = [leaves_out(item, key, "", *fault) for fault in _post_faults(post, item in replies)]
        post_words, earlier, usable = _words(post), list[str](), []
        for pk, reply, text in replies.get(item, []):
            why = _quotes(text, post_words, earlier)
            if not (why and leaves_out(item, key, reply, "only_quote", why)):
                usable.append(pk)
            earlier.append(_words(text))
        if not any(faults) and (usable or item not in replies):
            passed[item] = usable
    drawn = [item for item in drawn if item in passed]
    return Screening({item: passed[item] for item in drawn[: spec.items]}, caught)


def require_enough(screening: Screening, spec: StudySpec) -> None:
    if len(screening.posts) < (spec.items or 1):
        left_out = {catch.rule for catch in screening.caught if not catch.kept}
        rules = "; ".join(title.lower() for rule, title in RULES.items() if rule in left_out)
        asked = f", fewer than the {spec.items:,} asked for" if spec.items else ""
        raise InputError(
            f"The screening rules leave {counted(len(screening.posts), 'post')}{asked}. "
            f"They caught: {rules}. A draft's page, or `keep` in a spec, overrides them."
        )


def with_override(spec: StudySpec, override: Override, keep: bool) -> StudySpec:
    """An override for a whole rule replaces those for its single catches."""
    others = [o for o in spec.keep if o != override and (override.item or o.rule != override.rule)]
    return spec.model_copy(update={"keep": others + [override] * keep})


def caught_by_rule(study: Study, drafted: list[Catch] | None) -> list[dict[str, object]]:
    """What each rule catches in a draft, or caught at the launch."""
    stored = study.caught.order_by("pk").values_list("item", "item__key", "reply_id", "rule", "why", "kept")
    caught = [Catch(*row) for row in stored] if drafted is None else drafted  # type: ignore[arg-type]
    switched_off = {override.rule for override in study.spec.keep if not override.item}
    return [
        {
            "rule": rule,
            "title": title,
            "caught": (own := [catch for catch in caught if catch.rule == rule]),
            "kept": sum(catch.kept for catch in own),
            "off": rule in switched_off,
        }
        for rule, title in RULES.items()
    ]

"""Divides a dataset by post, never by pair: a post has several replies, and all stay on its side."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet
from pydantic import Field

from annotation.corpus.conversations import conversations
from annotation.corpus.filters import ItemFilter, Selection, Settings, draw_rank
from annotation.corpus.selecting import answered_by, field_of, matching, save_sample
from annotation.corpus.splits import SPLIT_NAMES, TEST, VALIDATION
from annotation.errors import InputError, counted, quoted
from annotation.models import Dataset, Item
from annotation.names import REFERENCE, name_key

VALIDATION_SHARE = 0.1  # of the posts that are not held out


@dataclass(frozen=True)
class Post:
    pk: int
    key: str
    text: str
    split: str | None
    conversation: str

    @property
    def identities(self) -> tuple[tuple[str], str]:
        return (self.conversation,), text_key(self.text)


def text_key(text: str) -> str:
    """Equal for two copies of a post."""
    return name_key(" ".join(text.split()))


def text_keys(items: Sequence[int]) -> list[str]:
    return [text_key(text) for text in field_of(items, "context")]


@dataclass(frozen=True)
class Parts:
    """Each in drawn order."""

    train: list[Post]
    validation: list[Post]
    test: list[Post]
    repeated: int  # posts that are in no part, for sharing a text or a conversation with a held-out one


class Splitting(Settings):
    test_share: float = Field(
        0.2, ge=0.01, le=0.9, title="Share of posts to hold out", description="Unless there is a test split."
    )
    split_seed: int = Field(1, ge=0, lt=2**32, description="Decides which posts are held out.")

    @property
    def sample_name(self) -> str:
        return f"held out: {self.test_share * 100:g}% of posts, seed {self.split_seed}"

    def held_out(self, dataset: Dataset) -> Selection:
        if dataset.items.filter(split__iexact=TEST).exists():
            return Selection(filter=ItemFilter(split=TEST))
        return Selection(sample=self.sample_name)

    def parts(self, dataset: Dataset) -> Parts:
        """Without a test split, the held-out posts are saved as a sample, and so stay the same."""
        posts, selection = self._posts(dataset), self.held_out(dataset)
        if selection.sample and not dataset.samples.filter(name=selection.sample).exists():
            if len({post.conversation for post in posts}) < 3:
                raise _too_few(dataset, posts)
            ids = [post.pk for post in _first(posts, self.test_share)]
            save_sample(dataset, selection.sample, Selection(items=len(ids), seed=self.split_seed), ids)
        held = list(_as_posts(dataset, matching(dataset, selection)))
        tested = {post.pk for post in held}
        test, rest = [post for post in posts if post.pk in tested], _apart(posts, held)
        validation = [post for post in rest if post.split == VALIDATION] or _first(rest, VALIDATION_SHARE)
        if not (train := _apart(rest, validation)):
            raise _too_few(dataset, posts)
        return Parts(train, validation, test, len(posts) - len(test) - len(validation) - len(train))

    def _posts(self, dataset: Dataset) -> list[Post]:
        if (references := dataset.system_ids().get(REFERENCE)) is None:
            raise InputError(f"{quoted(dataset.name)} has no references, which an adapter learns from.")
        posts = _as_posts(dataset, answered_by(dataset.items.all(), [references]))
        return sorted(posts, key=lambda post: (draw_rank(self.split_seed, post.conversation), post.key))


def _as_posts(dataset: Dataset, items: QuerySet[Item]) -> Iterable[Post]:
    conversation = conversations(dataset)
    for pk, key, text, split in items.values_list("pk", "key", "context", "split"):
        yield Post(pk, key, text, SPLIT_NAMES.get(split.casefold()), conversation(key))


def _first(posts: list[Post], share: float) -> list[Post]:
    """Whole conversations, and at least one."""
    drawn = {post.conversation for post in posts[: max(1, round(len(posts) * share))]}
    return [post for post in posts if post.conversation in drawn]


def _apart(posts: list[Post], held: list[Post]) -> list[Post]:
    taken = {identity for post in held for identity in post.identities}
    return [post for post in posts if taken.isdisjoint(post.identities)]


def _too_few(dataset: Dataset, posts: list[Post]) -> InputError:
    return InputError(
        f"{quoted(dataset.name)} has {counted(len(posts), 'post')} with a reply. None is left to train on "
        "once some are held out for testing and validation."
    )

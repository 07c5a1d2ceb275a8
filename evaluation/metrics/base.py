"""What a metric is. The web process imports these modules, so each imports its heavy libraries on use."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from annotation.corpus.filters import Settings
from annotation.errors import InputError
from annotation.models import Project

if TYPE_CHECKING:
    from evaluation.metrics.scope import Scope
    from evaluation.stats.basics import Values

Better = Literal["higher", "lower", "closest", ""]  # closest to the references' own value; or no ranking
Formula = Callable[["Values"], "Values"]  # of counts, which are the last axis


@dataclass(frozen=True)
class Available:
    """What a dataset or a file offers to metrics."""

    name: str
    project: Project | None  # whose classifiers to use
    references: bool
    contexts: bool
    emotions: bool
    methods: frozenset[str]  # of the chosen systems that were generated here
    lexicon: bool = False


@dataclass(frozen=True)
class Column:
    key: str
    heading: str
    value: Formula  # from counts summed over items. Counts that are all 0 must give NaN
    better: Better = "higher"
    digits: int = 2
    limits: tuple[float, float] = (0, 100)  # of the values that it can take
    each: Formula | None = None  # from one response's counts, if not by `value`
    classifier: dict[str, Any] | None = None  # the result of its training job, with the held-out quality


def mean_at(index: int, scale: float = 1) -> Formula:
    """For counts that are a sum at `index` and the number of its terms after it."""

    def mean(counts: Values) -> Values:
        from evaluation.stats.resampling import ratio

        return scale * ratio(counts[..., index], counts[..., index + 1])

    return mean


def signature_of(parts: Mapping[str, Any]) -> str:
    return "|".join(f"{name}:{value}" for name, value in parts.items())


@dataclass(frozen=True)
class Measured:
    columns: list[Column]
    counts: Values  # items by the scope's rows by counts. They add up over items
    signature: str
    notes: list[str] = field(default_factory=list)
    scales: Mapping[str, str] = field(default_factory=dict)  # systems are compared only on the same scale


class Metric(Settings):
    """A metric's fields are its settings, and yield its form and its signature."""

    key: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    needs_references: ClassVar[bool] = False
    uses_model: ClassVar[bool] = False
    reads_details: ClassVar[bool] = False  # of generated responses

    def settled(self, available: Available) -> Self:
        """With every open choice made. Raises InputError if it cannot be computed from what is available."""
        if self.needs_references and not available.references:
            raise InputError(f"{available.name} has no references, which {self.title} needs.")
        return self

    def reads_references(self) -> bool:
        """Whether items without a reference are left out, where there are any with one."""
        return self.needs_references

    @abstractmethod
    def measure(self, scope: Scope) -> Measured: ...

    def signature(self, **method: Any) -> str:
        """`method` is whatever else, besides the settings, decides the values."""
        return signature_of(self.model_dump() | method)

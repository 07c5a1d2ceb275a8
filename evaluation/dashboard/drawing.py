"""The chart shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter

from evaluation.dashboard.rendering import COLOUR, chart

Interval = Sequence[float]

WIDTH, ROW, AXIS = 4.8, 0.56, 0.3  # inches
MAX_LABEL = 58


@dataclass(frozen=True)
class Segment:
    count: int
    colour: str
    url: str | None


@dataclass(frozen=True)
class Bar:
    label: str
    segments: Sequence[Segment]
    whiskers: Sequence[Interval] = ()


@dataclass(frozen=True)
class Dot:
    label: str
    value: float
    ci: Interval | None
    url: str | None


@chart
def stacked_bars(bars: Sequence[Bar]) -> Axes:
    axes = _axes([bar.label for bar in bars], (0, 1), percent=True)
    for row, bar in enumerate(bars):
        total, left = sum(segment.count for segment in bar.segments), 0.0
        for segment in bar.segments:
            if not segment.count:
                continue
            share = segment.count / total
            colours: dict[str, Any] = {
                "facecolor": COLOUR[segment.colour],
                "edgecolor": COLOUR["card"],
            }
            axes.add_artist(Rectangle((left, row - 0.1), share, 0.44, url=segment.url, zorder=2, **colours))
            if share >= 0.08:
                text = f"{share:.0%}"
                axes.text(left + share / 2, row + 0.13, text, ha="center", va="center", color=COLOUR["ink"])
            left += share
        for index, whisker in enumerate(bar.whiskers):
            _whisker(axes, row + 0.41 + index * 0.07, whisker, "ink")
    return axes


@chart
def dots(rows: Sequence[Dot], limits: tuple[float, float], percent: bool = False) -> Axes:
    axes = _axes([dot.label for dot in rows], limits, percent)
    for row, dot in enumerate(rows):
        if dot.ci:
            _whisker(axes, row + 0.1, [max(dot.ci[0], limits[0]), min(dot.ci[1], limits[1])], "accent")
        mark = Line2D([dot.value], [row + 0.1], marker="o", markersize=8, color=COLOUR["accent"])
        mark.set(url=dot.url, clip_on=False)
        axes.add_artist(mark)
    return axes


@chart
def loss_curve(points: Sequence[Sequence[Any]]) -> Axes:
    """From steps with their training loss and, or None, their validation loss."""
    axes = _line_axes("Step")
    steps, training, validation = zip(*points, strict=True)
    axes.plot(steps, training, color=COLOUR["accent"], marker="." * (len(steps) == 1))
    measured = [(step, loss) for step, loss in zip(steps, validation, strict=True) if loss is not None]
    axes.plot(*zip(*measured, strict=True), color=COLOUR["loss"], marker="o", clip_on=False)
    axes.set_xlim(left=0)
    return axes


@chart
def power_curves(lines: Sequence[tuple[str, Sequence[float], Sequence[float]]], target: float) -> Axes:
    """Each line is a colour, numbers of answers, and the power at each."""
    axes = _line_axes("Answers")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.axhline(target, color=COLOUR["muted"], linestyle=":", linewidth=1)
    for colour, answers, power in lines:
        axes.plot(answers, power, color=COLOUR[colour], linewidth=2, clip_on=False)
    axes.set(ylim=(0, 1))
    axes.set_xlim(left=0)
    return axes


def _line_axes(label: str) -> Axes:
    axes = Figure(figsize=(WIDTH, 2.3)).add_axes((0.1, 0.19, 0.87, 0.78))
    axes.set(frame_on=False)
    axes.set_xlabel(label, color=COLOUR["muted"])
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    _quiet_grid(axes, "y")
    return axes


def _quiet_grid(axes: Axes, axis: Literal["x", "y"]) -> None:
    axes.tick_params(length=0, labelcolor=COLOUR["muted"], labelsize=8.5)
    axes.grid(axis=axis, color=COLOUR["line"])
    axes.set_axisbelow(True)


def _axes(labels: Sequence[str], limits: tuple[float, float], percent: bool) -> Axes:
    height = ROW * len(labels) + AXIS
    axes = Figure(figsize=(WIDTH, height)).add_axes((0.04, AXIS / height, 0.915, 1 - AXIS / height))
    axes.set(xlim=limits, ylim=(len(labels) - 0.45, -0.5), frame_on=False)
    axes.yaxis.set_visible(False)
    _quiet_grid(axes, "x")
    if percent:
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1])
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    elif all(isinstance(limit, int) for limit in limits):
        axes.set_xticks(range(int(limits[0]), int(limits[1]) + 1))
    for row, label in enumerate(labels):
        short = label if len(label) <= MAX_LABEL else f"{label[: MAX_LABEL - 20]}…{label[-19:]}"
        axes.text(limits[0], row - 0.19, short, color=COLOUR["ink"])
    return axes


def _whisker(axes: Axes, y: float, interval: Interval, colour: str) -> None:
    style: dict[str, Any] = {
        "color": COLOUR[colour],
        "linewidth": 1.2,
        "marker": "|",
        "markersize": 4,
        "clip_on": False,
    }
    axes.add_artist(Line2D(interval, [y, y], **style))

"""The chart shapes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import Bbox, BboxTransform, TransformedBbox

from evaluation.dashboard.rendering import COLOUR, chart

Interval = Sequence[float]
Point = tuple[float, float]

WIDTH, ROW, AXIS = 4.8, 0.56, 0.3  # inches
BAR = (-0.1, -0.1, 0.34, 0.34)  # its corners' heights, in rows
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


class Strips:
    """A labelled row for each thing, over one scale. Matplotlib's own axes would triple the time."""

    def __init__(self, labels: Sequence[str], limits: tuple[float, float], percent: bool) -> None:
        height, bottom, top = ROW * len(labels) + AXIS, len(labels) - 0.45, -0.5
        self.figure = Figure(figsize=(WIDTH, height))
        area = TransformedBbox(Bbox([[0.04, AXIS / height], [0.955, 1]]), self.figure.transFigure)
        self.scale = BboxTransform(Bbox([[limits[0], bottom], [limits[1], top]]), area)
        ticks = _ticks(limits, percent)
        self.lines([((x, bottom), (x, top)) for x in ticks], color=COLOUR["line"], linewidth=0.8, zorder=0)
        for x in ticks:
            text = f"{x:.0%}" if percent else f"{x:zg}".replace("-", "−")
            self.text(x, bottom + 0.26, text, ha="center", color=COLOUR["muted"], size=8.5)
        for row, label in enumerate(labels):
            short = label if len(label) <= MAX_LABEL else f"{label[: MAX_LABEL - 20]}…{label[-19:]}"
            self.text(limits[0], row - 0.19, short, color=COLOUR["ink"])

    def add(self, artist: Artist) -> None:
        artist.set_transform(self.scale)
        self.figure.add_artist(artist)

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self.add(Text(x, y, text, **style))

    def lines(self, lines: Sequence[Sequence[Point]], **style: Any) -> None:
        """As one line with gaps."""
        if points := [point for line in lines for point in (*line, (math.nan, math.nan))]:
            self.add(Line2D(*zip(*points, strict=True), **style))

    def whiskers(self, rows: Sequence[tuple[float, Interval]], colour: str) -> None:
        lines = [[(x, y) for x in interval] for y, interval in rows]
        self.lines(lines, color=COLOUR[colour], linewidth=1.2, marker="|", markersize=4)


def _ticks(limits: tuple[float, float], percent: bool) -> list[float]:
    if percent:
        return [0, 0.25, 0.5, 0.75, 1]
    whole = all(isinstance(limit, int) for limit in limits)
    steps = MaxNLocator(10 if whole else 7, steps=[1, 2, 5, 10], integer=whole).tick_values(*limits)
    return [x for x in np.round(steps, 10).tolist() if limits[0] <= x <= limits[1]]


@chart
def stacked_bars(bars: Sequence[Bar]) -> Figure:
    strips = Strips([bar.label for bar in bars], (0, 1), percent=True)
    for row, bar in enumerate(bars):
        total, left = sum(segment.count for segment in bar.segments), 0.0
        for segment in bar.segments:
            if not segment.count:
                continue
            share = segment.count / total
            colours: dict[str, Any] = {"facecolor": COLOUR[segment.colour], "edgecolor": COLOUR["card"]}
            corners = [
                (x, row + y) for x, y in zip((left, left + share, left + share, left), BAR, strict=True)
            ]
            strips.add(Polygon(corners, url=segment.url, zorder=2, **colours))
            if share >= 0.08:
                strips.text(left + share / 2, row + 0.2, f"{share:.0%}", ha="center", color=COLOUR["ink"])
            left += share
    whiskers = [
        (row + 0.41 + index * 0.07, one)
        for row, bar in enumerate(bars)
        for index, one in enumerate(bar.whiskers)
    ]
    strips.whiskers(whiskers, "ink")
    return strips.figure


@chart
def dots(rows: Sequence[Dot], limits: tuple[float, float], percent: bool = False) -> Figure:
    strips = Strips([dot.label for dot in rows], limits, percent)
    strips.whiskers(
        [(row + 0.1, np.clip(dot.ci, *limits).tolist()) for row, dot in enumerate(rows) if dot.ci], "accent"
    )
    for row, dot in enumerate(rows):
        strips.add(
            Line2D([dot.value], [row + 0.1], marker="o", markersize=8, color=COLOUR["accent"], url=dot.url)
        )
    return strips.figure


@chart
def loss_curve(points: Sequence[Sequence[Any]]) -> Figure:
    """From steps with their training loss and, or None, their validation loss."""
    figure, axes = _line_axes("Step")
    steps, training, validation = zip(*points, strict=True)
    axes.plot(steps, training, color=COLOUR["accent"], marker="." * (len(steps) == 1))
    measured = [(step, loss) for step, loss in zip(steps, validation, strict=True) if loss is not None]
    axes.plot(*zip(*measured, strict=True), color=COLOUR["loss"], marker="o", clip_on=False)
    axes.set_xlim(left=0)
    return figure


@chart
def power_curves(lines: Sequence[tuple[str, Sequence[float], Sequence[float]]], target: float) -> Figure:
    """Each line is a colour, numbers of answers, and the power at each."""
    figure, axes = _line_axes("Answers")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.axhline(target, color=COLOUR["muted"], linestyle=":", linewidth=1)
    for colour, answers, power in lines:
        axes.plot(answers, power, color=COLOUR[colour], linewidth=2, clip_on=False)
    axes.set(ylim=(0, 1))
    axes.set_xlim(left=0)
    return figure


def _line_axes(label: str) -> tuple[Figure, Axes]:
    axes = (figure := Figure(figsize=(WIDTH, 2.3))).add_axes((0.1, 0.19, 0.87, 0.78))
    axes.set(frame_on=False)
    axes.set_xlabel(label, color=COLOUR["muted"])
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.tick_params(length=0, labelcolor=COLOUR["muted"], labelsize=8.5)
    axes.grid(axis="y", color=COLOUR["line"])
    axes.set_axisbelow(True)
    return figure, axes

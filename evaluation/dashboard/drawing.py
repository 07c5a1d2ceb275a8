"""The chart shapes, as inline SVG that takes its colours from the stylesheet."""

import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter

Interval = Sequence[float]

WIDTH, ROW, AXIS = 4.8, 0.56, 0.3  # inches
MAX_LABEL = 58
# Matplotlib needs real colours. It gets one stand-in per CSS variable, and the SVG gets the variables.
VARIABLES = [
    "ink",
    "muted",
    "line",
    "card",
    "accent",
    "win",
    "tie",
    "loss",
    "none",
    *(f"step{n}" for n in range(11)),
]
STAND_IN = {name: f"#0101{index:02x}" for index, name in enumerate(VARIABLES)}
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "chart",
    "text.parse_math": False,
    "font.size": 9.5,
}


@dataclass(frozen=True)
class Segment:
    count: int
    colour: str
    url: str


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
    url: str


def stacked_bars(bars: Sequence[Bar]) -> str:
    with matplotlib.rc_context(STYLE):
        axes = _axes([bar.label for bar in bars], (0, 1), percent=True)
        for row, bar in enumerate(bars):
            total, left = sum(segment.count for segment in bar.segments), 0.0
            for segment in bar.segments:
                if not segment.count:
                    continue
                share = segment.count / total
                colours: dict[str, Any] = {
                    "facecolor": STAND_IN[segment.colour],
                    "edgecolor": STAND_IN["card"],
                }
                axes.add_artist(
                    Rectangle((left, row - 0.1), share, 0.44, url=segment.url, zorder=2, **colours)
                )
                if share >= 0.08:
                    text = f"{share:.0%}"
                    axes.text(
                        left + share / 2, row + 0.13, text, ha="center", va="center", color=STAND_IN["ink"]
                    )
                left += share
            for index, whisker in enumerate(bar.whiskers):
                _whisker(axes, row + 0.41 + index * 0.07, whisker, "ink")
        return _svg(axes)


def dots(rows: Sequence[Dot], limits: tuple[float, float], percent: bool = False) -> str:
    with matplotlib.rc_context(STYLE):
        axes = _axes([dot.label for dot in rows], limits, percent)
        for row, dot in enumerate(rows):
            if dot.ci:
                _whisker(axes, row + 0.1, [max(dot.ci[0], limits[0]), min(dot.ci[1], limits[1])], "accent")
            mark = Line2D([dot.value], [row + 0.1], marker="o", markersize=8, color=STAND_IN["accent"])
            mark.set(url=dot.url, clip_on=False)
            axes.add_artist(mark)
        return _svg(axes)


def loss_curve(points: Sequence[Sequence[Any]]) -> str:
    """From steps with their training loss and, or None, their validation loss."""
    with matplotlib.rc_context(STYLE):
        axes = Figure(figsize=(WIDTH, 2.3)).add_axes((0.09, 0.19, 0.88, 0.78))
        axes.set(frame_on=False)
        axes.set_xlabel("Step", color=STAND_IN["muted"])
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        _quiet_grid(axes, "y")
        steps, training, validation = zip(*points, strict=True)
        axes.plot(steps, training, color=STAND_IN["accent"], marker="." * (len(steps) == 1))
        measured = [(step, loss) for step, loss in zip(steps, validation, strict=True) if loss is not None]
        axes.plot(*zip(*measured, strict=True), color=STAND_IN["loss"], marker="o", clip_on=False)
        axes.set_xlim(left=0)
        return _svg(axes)


def _quiet_grid(axes: Axes, axis: Literal["x", "y"]) -> None:
    axes.tick_params(length=0, labelcolor=STAND_IN["muted"], labelsize=8.5)
    axes.grid(axis=axis, color=STAND_IN["line"])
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
        axes.text(limits[0], row - 0.19, short, color=STAND_IN["ink"])
    return axes


def _whisker(axes: Axes, y: float, interval: Interval, colour: str) -> None:
    style: dict[str, Any] = {
        "color": STAND_IN[colour],
        "linewidth": 1.2,
        "marker": "|",
        "markersize": 4,
        "clip_on": False,
    }
    axes.add_artist(Line2D(interval, [y, y], **style))


def _svg(axes: Axes) -> str:
    buffer = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, with its own fonts
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        axes.figure.figure.savefig(buffer, format="svg", transparent=True, metadata=metadata)
    svg = buffer.getvalue()
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)

    def restyle(tag: re.Match[str]) -> str:
        text = re.sub(r' id="[a-z0-9.]+_\d+"| target="_blank"', "", tag[0])  # ids would repeat across charts
        return re.sub(r"(?<=: )#0101(\w\w)", lambda colour: f"var(--{VARIABLES[int(colour[1], 16)]})", text)

    return re.sub(r"<[^>]+>", restyle, svg)

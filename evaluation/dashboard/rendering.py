"""A chart as inline SVG that takes its colours from the stylesheet, or as a file for print."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import matplotlib
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.rcsetup import cycler

_STEPS = LinearSegmentedColormap.from_list("steps", ["#f3f1e7", "#4cb3a1"])
# By the name of the stylesheet's variable.
PRINT = {
    **{"ink": "#20282a", "muted": "#5d6668", "line": "#e2e0d8", "card": "#ffffff", "accent": "#176c61"},
    **{"win": "#7cc6b8", "tie": "#dad9d1", "loss": "#f0b48a", "none": "#efeee8"},
    **{"layer0": "#2a6fdb", "layer1": "#d4551c", "layer2": "#1d9a6c", "layer3": "#b04fc4"},
    **{f"step{n}": to_hex(_STEPS(n / 10)) for n in range(11)},
}
COLOUR = {name: f"C{index}" for index, name in enumerate(PRINT)}  # places in the palette that is in force
# Matplotlib needs real colours. For a page it gets one stand-in per variable, and the SVG gets the variables.
STAND_INS = [f"#0101{index:02x}" for index in range(len(PRINT))]
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "chart",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,
    "font.size": 9.5,
}
UNDATED: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": {"CreationDate": None},
    "png": {},
}


@dataclass(frozen=True)
class Chart:
    draw: Callable[[], Figure]

    @contextmanager
    def _figure(self, palette: Sequence[str]) -> Iterator[Figure]:
        style: dict[Any, Any] = STYLE | {"axes.prop_cycle": cycler(color=palette)}
        with matplotlib.rc_context(style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # an SVG's reader draws the text with its own fonts
            yield self.draw()

    def inline(self) -> str:
        with self._figure(STAND_INS) as figure:
            figure.savefig(buffer := io.StringIO(), format="svg", transparent=True, metadata=UNDATED["svg"])
        svg = buffer.getvalue()
        svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)

        def restyle(tag: re.Match[str]) -> str:
            # Ids would repeat across charts.
            text = re.sub(r' id="[a-z0-9.]+_\d+"| target="_blank"', "", tag[0])
            return re.sub(r"(?<=: )#0101(\w\w)", lambda found: f"var(--{[*PRINT][int(found[1], 16)]})", text)

        return re.sub(r"<[^>]+>", restyle, svg)

    def files(self, legend: Sequence[tuple[str, str]]) -> Iterator[tuple[str, bytes]]:
        """With each one's extension. `legend` has labels and colours."""
        with self._figure(list(PRINT.values())) as figure:
            if legend:
                keys = [Patch(label=label, color=COLOUR[colour]) for label, colour in legend]
                place: Any = {
                    "loc": "upper center",
                    "bbox_to_anchor": (0.5, 0),
                    "ncols": 6,
                    "columnspacing": 1,
                }
                figure.legend(handles=keys, frameon=False, handlelength=1, fontsize=8.5, **place)
            for kind, metadata in UNDATED.items():
                figure.savefig(
                    buffer := io.BytesIO(), format=kind, dpi=300, bbox_inches="tight", metadata=metadata
                )
                yield kind, buffer.getvalue()


def chart[**Arguments](draw: Callable[Arguments, Figure]) -> Callable[Arguments, Chart]:
    """Puts the drawing off until its palette is known."""
    return lambda *args, **kwargs: Chart(partial(draw, *args, **kwargs))

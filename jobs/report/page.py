"""Templates, and the axes that their plots are drawn on."""

import math
from dataclasses import dataclass
from typing import Any

import jinja2
import numpy as np

# The Okabe-Ito colours, which readers with colour blindness can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")

WIDE, HIGH = (52, 450), (300, 10)  # the plotting area, in pixels


@dataclass(frozen=True)
class Axis:
    """Maps values from `low` to `high` onto pixels from `start` to `stop`."""

    low: float
    high: float
    start: float
    stop: float
    log: bool = False
    whole: bool = False  # only whole numbers get ticks

    def __call__(self, value: float) -> float:
        low, high, value = (math.log(max(v, self.low)) if self.log else v for v in (self.low, self.high, value))
        return round(self.start + (self.stop - self.start) * (min(value, 2 * high - low) - low) / (high - low), 1)

    def length(self, span: float) -> float:
        return round(abs(span * (self.stop - self.start) / (self.high - self.low)), 1)

    def ticks(self) -> list[float]:
        if self.log:
            base = 10 if self.high > 40 * self.low else 2
            values = [float(base**power) for power in range(24)]
        else:
            unit = 10 ** math.floor(math.log10((self.high - self.low) / 6))
            step = next(unit * size for size in (1, 2, 5, 10, 20) if (self.high - self.low) / (unit * size) <= 6)
            values = [round((math.floor(self.low / step) + count) * step, 12) for count in range(9)]
        return [value for value in values if self.low <= value <= self.high and not (self.whole and value % 1)]


def colour(number: int) -> str:
    return _COLOURS[number] if number < len(_COLOURS) else f"hsl({number * 137.5 % 360:.0f} 55% 42%)"


def visible(ngram: str) -> str:
    return "".join("␣" if c == " " else c if c.isprintable() else repr(c)[1:-1] for c in ngram)


def fill(template: str, **values: Any) -> str:
    """Render a template of this folder. Every value is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": "{:,}".format,
        "percent": lambda share: f"{share:.1%}",
        "share": lambda share: f"{100 * share:.3g}%",
        "times": lambda ratio: "∞" if math.isinf(ratio) else f"{ratio:,.1f}",
    }
    environment.globals |= {"colour": colour, "Axis": Axis, "array": np.asarray}
    return environment.get_template(template).render(values)

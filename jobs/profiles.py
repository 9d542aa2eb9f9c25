"""A corpus's colours as one matrix, with a tally of what could not be read."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from dask import delayed

from ..cluster.partitions import Counted
from ..cluster.runner import Runner
from ..corpus import InputError
from ..corpus.color_columns import COLOR
from ..corpus.errors import some
from ..corpus.roster import Roster
from ..kernels import color, themes
from ..kernels.engines import Backend, array_module, use_gpu
from .assignments import named


@dataclass(frozen=True)
class Profiles:
    """Every row, by slots."""

    slots: list[str]
    colors: np.ndarray
    ranks: np.ndarray
    designs: np.ndarray

    @classmethod
    def of(cls, runner: Runner, corpus: Counted, slots: list[str], bits: int, rounding: color.Rounding) -> Profiles:
        with runner.stage("quantise") as stage:
            colors = np.stack([color.settled(_parsed(corpus.rows, slot)) for slot in slots], axis=1)
            ((ranks, engine),) = runner.compute([delayed(_rank)(colors, bits, rounding, runner.backend)])
            stage.engines.add(engine)
            return cls(slots, colors, ranks, themes.designs(colors, _fields(slots)))

    @property
    def fields(self) -> list[str | None]:
        return _fields(self.slots)

    def columns(self) -> dict[str, pa.Array]:
        """For a table of every row."""
        columns = {"design": named(themes.DESIGNS, self.designs)}
        for prefix, values in (("rgb", self.colors), ("rank", self.ranks)):
            columns |= {
                f"{prefix}_{slot}": pa.array(own, mask=own < 0) for slot, own in zip(self.slots, values.T, strict=True)
            }
        return columns


def _fields(slots: Sequence[str]) -> list[str | None]:
    return [slot if slot in themes.FIELDS else None for slot in slots]


def _parsed(rows: pa.Table, slot: str) -> np.ndarray:
    return rows[COLOR + slot].fill_null(color.EMPTY).to_numpy()


def _rank(colors: np.ndarray, bits: int, rounding: color.Rounding, backend: Backend) -> tuple[np.ndarray, str]:
    xp = array_module(use_gpu(backend, "quantise", colors.size))
    return color.rank(colors, bits, rounding, xp), xp.__name__


def tally_colors(corpus: Counted, roster: Roster, tallies: Sequence[dict[str, Any]], order: Sequence[str]) -> list[str]:
    """Add `colors` to the tallies of the corpora that lie one after another in `corpus`. Returns the slots to use.

    A colour that some files lack altogether is left out, as is one that a class mostly lacks, since its absence
    would tell where a row is from.
    """
    layouts = [[json.loads(layout) for layout in read.pop("color_columns")] for read in tallies]
    present = [slot for slot in order if any(slot in layout for own in layouts for layout in own)]
    slots = [slot for slot in present if all(slot in layout for own in layouts for layout in own)]
    if not slots:
        raise InputError(f"The files have the colours {some(present)}, but none is in all of them.")
    if lacking := [slot for slot in present if slot not in slots]:
        tallies[0]["notes"].insert(0, f"Colours left out, because not every file has them: {some(lacking)}.")
    if telling := [slot for slot in slots if roster.follows_class(_parsed(corpus.rows, slot) < 0)]:
        if telling == slots:
            raise InputError(
                f"{some(telling)} is missing far more often in one class than in another, which alone would give the "
                "class away. Remove the rows that have no colours."
            )
        tallies[0]["notes"].insert(0, f"Colours left out, because one class mostly lacks them: {some(telling)}.")
        slots = [slot for slot in slots if slot not in telling]
    first = 0
    for read, own in zip(tallies, layouts, strict=True):
        rows, examples = slice(first, first := first + read["documents"]), read.pop("odd_colors", [])
        read["colors"] = {}
        for slot in slots:
            names, cells = sorted({layout[slot] for layout in own}), _parsed(corpus.rows, slot)[rows][roster.used[rows]]
            counts = {
                "read": int((cells >= 0).sum()),
                "restored": int((cells >= color.RESTORED).sum()),
                "empty": int((cells == color.EMPTY).sum()),
                "unreadable": int((cells == color.UNREADABLE).sum()),
            }
            if counts["unreadable"] > max(counts["read"], len(cells) // 10, 3):
                odd = [cell for name, cell in map(json.loads, examples) if name == slot]
                raise InputError(
                    f"Most of column {some(names)} is not colours, such as {some(odd, 3)}. "
                    "Write them as C0DEED, #c0deed, #fff or rgb(192, 222, 237), or name other columns with --colors."
                )
            read["colors"][slot] = {"columns": names, **counts}
        if not any(counts["read"] for counts in read["colors"].values()):
            raise InputError(
                f"No row in use has a colour in {some([c['columns'][0] for c in read['colors'].values()])}."
            )
    return slots

"""Every n-gram of some texts, counted without making a string for each use.

Once the places are sorted, each n-gram of any length is one span of them, and the spans are in the order of their
spellings. Only those that are kept are spelled out.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..buffers import Strings
from ..counting import WordCounts
from ..engines import array_module, exclusive, to_host
from ..sparse import Rows, tally_at_once, tally_spans, transpose
from . import sorting
from .symbols import Symbols

Symbol = Literal["word", "char"]

_CPU_RUN, _GPU_RUN = 1 << 17, 1 << 25  # places that are counted at a time


@dataclass(frozen=True)
class _Found:
    """Of one run."""

    ngrams: pa.Array
    uses: Rows  # with a row for each span, and a column for each of the corpus's rows
    kept: np.ndarray  # the spans that are these n-grams


@dataclass(frozen=True)
class Analyzer:
    """No n-gram runs into the next text."""

    symbol: Symbol
    blocks: list[range]  # the lengths that each result has
    lowercase: bool = False
    min_rows: int = 1

    def count(
        self, texts: Strings, bounds: np.ndarray, gpu: bool = False, each: Callable[..., Iterable[Any]] = map
    ) -> list[WordCounts]:
        """For each block, a row for each run of texts between `bounds`. `each` may map on threads."""
        found = self._by_run(pc.utf8_lower(texts) if self.lowercase else texts, bounds, gpu, each)
        return [
            WordCounts(
                pa.concat_arrays([own.ngrams for own in block]),
                transpose([(own.uses, own.kept) for own in block], len(bounds) - 1),
            )
            for block in zip(*found, strict=True)
        ]

    def _by_run(
        self, texts: Strings, bounds: np.ndarray, gpu: bool, each: Callable[..., Iterable[Any]]
    ) -> list[list[_Found]]:
        symbols = Symbols.of_characters(texts) if self.symbol == "char" else Symbols.of_words(texts)
        if len(symbols.codes) >> sorting.PLACE_BITS:
            raise ValueError("The limit is four billion characters or words at a time.")
        n_symbols, n_rows, longest = len(symbols.spellings), len(bounds) - 1, self.blocks[-1][-1]
        places, shares = sorting.by_first_symbol(symbols.codes, symbols.starts[bounds], n_symbols)
        xp = array_module(gpu and len(places) > 0)

        def count_run(run: slice) -> list[_Found]:
            own, common = places[run], shares[run]
            with exclusive(xp):
                if xp is np:
                    sorting.sort_further(symbols.codes, n_symbols.bit_length(), own, common, 1, longest)
                else:
                    own, common = sorting.sort_at_once(xp, symbols.codes, own, longest)
                return [self._find(xp, symbols, own, common, n_rows, lengths) for lengths in self.blocks]

        return list(each(count_run, sorting.runs(shares, 1, _GPU_RUN if gpu else max(_CPU_RUN, n_rows))))

    def _find(
        self, xp: ModuleType, symbols: Symbols, places: np.ndarray, shares: np.ndarray, n_rows: int, block: range
    ) -> _Found:
        spans = []
        for length in block:
            bounds = xp.concatenate([xp.flatnonzero(shares < length), xp.asarray([len(shares)])])
            often = xp.flatnonzero(xp.diff(bounds) >= self.min_rows)
            spans.append((bounds[often], bounds[often + 1], xp.full(len(often), length)))
        starts, stops, lengths = map(xp.concatenate, zip(*spans, strict=True))
        if len(block) > 1:
            order = xp.argsort(starts, kind="stable")  # an n-gram comes before its extensions
            starts, stops, lengths = starts[order], stops[order], lengths[order]
        rows = places.view(np.int32)[1::2]
        uses = tally_spans(starts, stops, rows, n_rows) if xp is np else tally_at_once(xp, starts, stops, rows, n_rows)
        kept = np.flatnonzero(np.diff(uses.indptr) >= self.min_rows)
        firsts, lengths = to_host(places[starts].astype(np.uint32))[kept], to_host(lengths)[kept]
        whole = symbols.are_whole(firsts, lengths)
        return _Found(symbols.spell(firsts[whole], lengths[whole]), uses, kept[whole])

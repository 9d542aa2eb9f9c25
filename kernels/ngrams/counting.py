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
from ..engines import array_module, exclusive, gpu_memory, to_host
from ..sparse import Rows, side_by_side, tally_at_once, tally_spans, transpose, transpose_at_once
from . import sorting
from .symbols import Symbols

Symbol = Literal["word", "char"]
type _Found = tuple[pa.Array, tuple[Rows, np.ndarray]]  # a run's n-grams; its spans' counts by row, and those kept

_CPU_RUN = 1 << 17  # places that are counted at a time
_GPU_BYTES_PER_USE = 256  # four times what counting takes, since a run may overshoot and a GPU may be shared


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
        if gpu and (symbols := self._symbols(texts)).codes.any():
            with exclusive(xp := array_module(gpu)):
                size = gpu_memory() // _GPU_BYTES_PER_USE // max(map(len, self.blocks))
                return self._at_once(xp, symbols, bounds, size)
        by_run = self._in_loops(self._symbols(texts), bounds, each)  # the symbols are freed before the matrix is made
        by_block = (zip(*block, strict=True) for block in zip(*by_run, strict=True))
        return [WordCounts(pa.concat_arrays(ngrams), transpose(uses, len(bounds) - 1)) for ngrams, uses in by_block]

    def _symbols(self, texts: Strings) -> Symbols:
        texts = pc.utf8_lower(texts) if self.lowercase else texts
        symbols = Symbols.of_characters(texts) if self.symbol == "char" else Symbols.of_words(texts)
        if len(symbols.codes) >> sorting.PLACE_BITS:
            raise ValueError("The limit is four billion characters or words at a time.")
        return symbols

    def _in_loops(self, symbols: Symbols, bounds: np.ndarray, each: Callable[..., Iterable[Any]]) -> list[list[_Found]]:
        n_symbols, n_rows = len(symbols.spellings), len(bounds) - 1
        places, shares = sorting.by_first_symbol(symbols.codes, symbols.starts[bounds], n_symbols)

        def count_run(run: slice) -> list[_Found]:
            own, common, found = places[run], shares[run], []
            sorting.sort_further(symbols.codes, n_symbols.bit_length(), own, common, 1, self.blocks[-1][-1])
            for block in self.blocks:
                starts, stops, lengths = self._spans(np, common, block)
                uses = tally_spans(starts, stops, own.view(np.int32)[1::2], n_rows)
                ngrams, kept = self._kept(symbols, uses.indptr, own[starts], lengths)
                found.append((ngrams, (uses, kept)))
            return found

        return list(each(count_run, sorting.runs(shares, 1, max(_CPU_RUN, n_rows))))

    def _at_once(self, xp: ModuleType, symbols: Symbols, bounds: np.ndarray, size: int) -> list[WordCounts]:
        """About `size` places at a time."""
        n_rows, by_block = len(bounds) - 1, [list[WordCounts]() for _ in self.blocks]
        for run in sorting.symbol_runs(symbols.codes, len(symbols.spellings), size):
            places, shares = sorting.sort_at_once(xp, symbols.codes, run, self.blocks[-1][-1])
            rows = xp.searchsorted(xp.asarray(symbols.starts[bounds]), places, side="right") - 1
            for block, found in zip(self.blocks, by_block, strict=True):
                starts, stops, lengths = self._spans(xp, shares, block)
                uses = tally_at_once(xp, starts, stops, rows, n_rows)
                ngrams, kept = self._kept(symbols, *map(to_host, (uses.indptr, places[starts], lengths)))
                found.append(WordCounts(ngrams, transpose_at_once(xp, uses, kept, n_rows).on_host()))
        return [
            WordCounts(
                pa.concat_arrays([own.words for own in found]),
                side_by_side([own.rows for own in found], [len(own.words) for own in found]),
            )
            for found in by_block
        ]

    def _spans(self, xp: ModuleType, shares: np.ndarray, block: range) -> tuple[np.ndarray, ...]:
        """Where each n-gram with enough uses starts and stops among the sorted places, and its length."""
        spans = []
        for length in block:
            bounds = xp.concatenate([xp.flatnonzero(shares < length), xp.asarray([len(shares)])])
            often = xp.flatnonzero(xp.diff(bounds) >= self.min_rows)
            spans.append((bounds[often], bounds[often + 1], xp.full(len(often), length)))
        starts, stops, lengths = map(xp.concatenate, zip(*spans, strict=True))
        order = xp.argsort(starts, kind="stable") if len(block) > 1 else slice(None)
        return starts[order], stops[order], lengths[order]  # an n-gram comes before its extensions

    def _kept(
        self, symbols: Symbols, indptr: np.ndarray, places: np.ndarray, lengths: np.ndarray
    ) -> tuple[pa.Array, np.ndarray]:
        """The n-grams that are whole and in enough rows, and their spans. `indptr` is that of the spans' rows."""
        kept = np.flatnonzero(np.diff(indptr) >= self.min_rows)
        places, lengths = places.astype(np.uint32)[kept], lengths[kept]
        whole = symbols.are_whole(places, lengths)
        return symbols.spell(places[whole], lengths[whole]), kept[whole]

"""Which n-grams describe an author or a document."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ..buffers import Strings
from ..characters import evened
from ..counting import WordCounts
from .counting import Analyzer, Symbol
from .symbols import MOST_LENGTH

_LONGER_WORDS = 0.7  # the length of a block of word n-grams, beside that of those one word shorter
_BYTES_PER_CHARACTER, _BYTES_PER_BLOCK = 3, 16


@dataclass(frozen=True)
class Recipe:
    """Each length of n-gram is a block. Character n-grams are from a row's first `most_characters`."""

    words: list[int]  # the shortest and the longest, or none
    characters: list[int]
    lowercase: bool
    most_characters: int
    per_document: bool

    def __post_init__(self) -> None:
        if not self.blocks or not all(1 <= length <= MOST_LENGTH for _, length in self.blocks):
            raise ValueError("its lengths of n-grams are not from 1 up")

    @property
    def blocks(self) -> list[tuple[Symbol, int]]:
        ranges: dict[Symbol, list[int]] = {"word": self.words, "char": self.characters}
        return [(symbol, n) for symbol, ends in ranges.items() if ends for n in range(ends[0], ends[-1] + 1)]

    @property
    def lengths(self) -> np.ndarray:
        """The shortest word n-grams have length 1, and so have those of characters together."""
        is_char = np.array([symbol == "char" for symbol, _ in self.blocks])
        return np.where(is_char, max(1, is_char.sum()) ** -0.5, _LONGER_WORDS ** np.arange(len(is_char)))

    @property
    def symbols(self) -> list[Symbol]:
        return list(dict.fromkeys(symbol for symbol, _ in self.blocks))

    def most_bytes(self, sizes: np.ndarray) -> np.ndarray:
        """About what the counts of rows with so many bytes of text can take."""
        by_symbol = {"word": sizes, "char": _BYTES_PER_CHARACTER * np.minimum(sizes, self.most_characters)}
        return np.sum([by_symbol[symbol] + _BYTES_PER_BLOCK for symbol, _ in self.blocks], axis=0)

    def count(
        self, symbol: Symbol, texts: Strings, bounds: np.ndarray, gpu: bool = False, min_rows: int = 1
    ) -> list[WordCounts]:
        """The blocks of words, or of characters. `bounds` are where each author's texts start."""
        texts, bounds = evened(texts.fill_null("")), np.arange(len(texts) + 1) if self.per_document else bounds
        if symbol == "char":
            before = np.r_[0, np.cumsum(pc.utf8_length(texts))]
            is_kept = before[:-1] - np.repeat(before[bounds[:-1]], np.diff(bounds)) < self.most_characters
            texts = pc.utf8_slice_codeunits(texts.filter(is_kept), 0, self.most_characters)
            bounds = np.r_[0, np.cumsum(is_kept)][bounds]
        blocks = [range(length, length + 1) for own, length in self.blocks if own == symbol]
        return Analyzer(symbol, blocks, self.lowercase, min_rows).count(texts, bounds, gpu)

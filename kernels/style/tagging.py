"""Parts of speech without context: each spelling has one reading, from a table or else from its ends.

A reading is a tag, with those of any proclitics before it and joined by `+`, and any enclitic's after a space.
"""

import functools
import importlib.metadata
import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import english
from .spelling import TEXT, as_array, folded, matches, plain

# The paper's classes and two more, with the Penn and the Universal Dependencies tags that count as each.
CLASSES = {
    "adjective": "JJ JJR JJS ADJ",
    "adverb": "RB RBR RBS WRB ADV",
    "conjunction": "CC CCONJ SCONJ",
    "determiner": "DT PDT WDT DET",
    "interjection": "UH INTJ",
    "noun": "NN NNS NOUN",
    "number": "CD NUM",
    "particle": "RP TO POS PART",
    "preposition": "IN ADP",
    "pronoun": "PRP PRP$ WP WP$ EX PRON",
    "proper_noun": "NNP NNPS PROPN",
    "verb": "MD VB VBD VBG VBN VBP VBZ VERB AUX",
}
CLASS_OF = {tag: name for name, tags in CLASSES.items() for tag in (name, *tags.split())}
PENN = (
    "CC CD DT EX FW IN JJ JJR JJS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP TO UH "
    "VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB"
).split()

_SUFFIXES = ((0, 4), (0, 3), (0, 2), (0, 1), (0, 0))
_BOTH_ENDS = (*_SUFFIXES, (3, 0), (2, 0), (2, 2), (2, 1), (1, 1))
_DOUBT = 3  # unseen words that are supposed to share an affix and not its reading


def tags_in(reading: str) -> list[str]:
    return re.split("[+ ]", reading)


def head(reading: str) -> str:
    return reading.partition(" ")[0].rpartition("+")[2]


class Tagger:
    """A table of plain spellings and their readings, from which it also learns what a word's ends suggest."""

    def __init__(self, spellings: pa.Array, readings: pa.Array, ends: tuple[tuple[int, int], ...] = _BOTH_ENDS) -> None:
        self.spellings, self.readings, self.words = spellings, readings, folded(spellings)
        self.guesses = {}
        for lengths in ends:
            pairs = pa.table({"key": _ends(spellings, *lengths), "reading": readings})
            pairs = pairs.group_by(["key", "reading"], use_threads=False).aggregate([([], "count_all")])
            pairs = pairs.sort_by([("count_all", "descending"), ("reading", "ascending")])
            sums = [("reading", "first"), ("count_all", "first"), ("count_all", "sum")]
            best = pairs.group_by("key", use_threads=False).aggregate(sums).combine_chunks()
            sureness = best["count_all_first"].to_numpy() / (best["count_all_sum"].to_numpy() + _DOUBT)
            self.guesses[lengths] = best["key"].chunk(0), best["reading_first"].chunk(0), np.r_[sureness, 0]

    @classmethod
    def of(cls, table: Mapping[str, str]) -> Tagger:
        return cls(as_array(table), as_array(table.values()))

    @classmethod
    def learned(cls, tagged: Sequence[tuple[str, str]]) -> Tagger:
        """Each spelling gets its commonest reading. The commonest come first, and so answer for other cases."""
        spellings, table = plain(as_array(word for word, _ in tagged)).to_pylist(), dict[str, str]()
        for (spelling, reading), _ in Counter(zip(spellings, (tags for _, tags in tagged), strict=True)).most_common():
            table.setdefault(spelling, reading)
        return cls.of(table)

    def table(self) -> dict[str, str]:
        return dict(zip(self.spellings.to_pylist(), self.readings.to_pylist(), strict=True))

    def known(self, spellings: pa.Array) -> pa.Array:
        """As spelled, or else in lower case, or else in any case. Null for an unknown word."""
        places = pc.index_in(spellings, self.spellings)
        words = folded(spellings.filter(places.is_null()))
        others = pc.coalesce(pc.index_in(words, self.spellings), pc.index_in(words, self.words))
        return self.readings.take(pc.replace_with_mask(places, places.is_null(), others))

    def tag(self, spellings: pa.Array) -> pa.Array:
        readings = self.known(spellings)
        unknown = spellings.filter(readings.is_null())
        surest, chosen, first = np.zeros(len(unknown)), np.zeros(len(unknown), np.int64), 0
        for lengths, (keys, _, sureness) in self.guesses.items():
            places = pc.index_in(_ends(unknown, *lengths), keys).fill_null(-1).to_numpy()
            chosen = np.where(sureness[places] > surest, first + places, chosen)
            surest, first = np.maximum(surest, sureness[places]), first + len(keys)
        guessed = pa.concat_arrays([own for _, own, _ in self.guesses.values()]).take(chosen)
        return pc.replace_with_mask(readings, readings.is_null(), guessed)


def _ends(spellings: pa.Array, n_first: int, n_last: int) -> pa.Array:
    """With whether it starts with a digit, a capital or neither."""
    first, nothing = pc.utf8_slice_codeunits(spellings, 0, 1), pa.scalar("", TEXT)
    kind = as_array("aA0").take(np.asarray(pc.utf8_is_upper(first)) + 2 * np.asarray(pc.utf8_is_digit(first)))
    before = pc.utf8_slice_codeunits(spellings, 0, n_first) if n_first else nothing
    after = pc.utf8_slice_codeunits(spellings, -n_last) if n_last else nothing
    return pc.binary_join_element_wise(kind, before, after, nothing)


@functools.cache
def _brill() -> Tagger:
    """Eric Brill's lexicon as TextBlob ships it. TextBlob itself is slow to import, and is not needed."""
    path = importlib.metadata.distribution("textblob").locate_file("textblob/en/en-lexicon.txt")
    lexicon = path.read_text(encoding="utf-8")
    lines = pc.split_pattern(as_array([lexicon]), "\n").flatten()
    pairs = pc.extract_regex(
        lines, rf"^(?P<word>[\w']+) (?P<tag>{'|'.join(map(re.escape, PENN))})(?:$|[\s|])"
    ).drop_null()
    own = {word: tags.replace("+", " ") for tags, words in english.TAGS.items() for word in words.split()}
    pairs = pairs.filter(~matches(pairs.field("word"), "'"))  # those are taken apart instead
    spellings, readings = (
        pa.concat_arrays([as_array(first), pairs.field(name)]) for first, name in ((own, "word"), (own.values(), "tag"))
    )
    return Tagger(spellings, readings, _SUFFIXES)


def tag_english(spellings: pa.Array) -> pa.Array:
    """Penn tags, for plain spellings. A contraction such as `it's` has two."""
    tagger, has_apostrophe = _brill(), pc.match_substring(spellings, "'")
    readings, joined = tagger.tag(spellings), spellings.filter(has_apostrophe)
    parts = pc.extract_regex(joined, f"(?i)^(?P<host>.*?)(?P<clitic>{'|'.join(english.CLITICS)})?$")
    host, clitic = parts.field("host"), pc.ascii_lower(parts.field("clitic"))
    first, second = (
        tagger.tag(host),
        as_array(english.CLITICS.values()).take(pc.index_in(clitic, as_array(english.CLITICS))),
    )
    is_verb = matches(first, "^(PRP|W|EX|DT|RB|IN)") & np.asarray(pc.equal(clitic, "'s"))
    second = pc.if_else(is_verb, pa.scalar("VBZ", TEXT), second)
    both = pc.binary_join_element_wise(first, second, pa.scalar(" ", TEXT))
    both = pc.coalesce(tagger.known(joined), pc.if_else(pc.equal(host, ""), second, both), first)
    return pc.replace_with_mask(readings, has_apostrophe, both)

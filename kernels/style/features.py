"""An author's texts in, a row of named features out.

Surface counts come from the text as typed. Everything about words is worked out once for each distinct spelling, and
multiplied by the author's counts of those.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..buffers import Strings, as_buffers
from ..characters import Vocabulary
from ..counting import distinct_words, tokenise
from ..sparse import tally
from . import arabic, english, symbols, tagging
from .catalogue import Feature, fixed_features
from .dictionary import Dictionary, built_in, is_symbol, is_word
from .languages import LANGUAGES, tag_counts, tag_words
from .links import Unlinked
from .richness import ratio, richness
from .spelling import as_array, folded, matches, plain
from .surface import count_surface, shapes

_LISTED = ("emotion", "topic", "gendered")
# A digit that stands for an Arabic sound, among letters that have a vowel; but not 2nd, 5pm, 2day and the like.
_ARABIZI = "^[a-z]*[2356789]([a-z]+[2356789]?)*$"
_NOT_ARABIZI = (
    r"^\d(nd|rd|th|[ap]m|(day|night|nite|morrow|moro|min|hour|year|some|way)s?)$|^[^aeiou]*$|^..$|[^aeiou]\d$"
)
_AUTHORS_AT_ONCE = 20_000

Lists = dict[str, list[str]]


@dataclass(frozen=True)
class Style:
    """Which features there are. It holds its lists, so that a saved model outlives changes to the built-in ones."""

    languages: list[str]
    lists: Lists  # by feature, as entries of a `Dictionary`
    symbols: Lists  # emoticons and emoji, by feature
    function_words: list[str]
    affixes: list[str]  # with a hyphen where the word goes on
    dictionary: Lists = field(default_factory=dict)  # the user's words, by feature
    treebank: dict[str, str] = field(default_factory=dict)  # spellings and their readings

    @classmethod
    def of(cls, languages: Sequence[str], dictionary: Mapping[str, Sequence[str]], treebank: dict[str, str]) -> Style:
        own, marks = (
            [LANGUAGES[name] for name in LANGUAGES if name in languages],
            {n: s.split() for n, s in symbols.EMOTIONS.items()},
        )
        lists = {name: [e for one in own for e in built_in(one.LISTS[name])] for name in english.LISTS if own}
        if own:
            lists["pos_abbreviation"] = [word for one in own for word in one.ABBREVIATIONS]
        users = {}
        for category, entries in dictionary.items():
            are_words = is_word(entries)
            users[f"dict_{category}"] = [entry for entry, fits in zip(entries, are_words, strict=True) if fits]
            marks[f"dict_{category}"] = [entry.removesuffix("\ufe0f") for entry in entries if is_symbol(entry)]
        function_words = list(dict.fromkeys(word for one in own for word in one.FUNCTION_WORDS))
        affixes = [a for one in own for a in (*(f"{p}-" for p in one.PREFIXES), *(f"-{s}" for s in one.SUFFIXES))]
        return cls(
            [name for name in LANGUAGES if name in languages], lists, marks, function_words, affixes, users, treebank
        )

    @functools.cached_property
    def features(self) -> list[Feature]:
        found = fixed_features("ar" in self.languages)

        def add(name: str, family: str, meaning: str) -> None:
            found.append(Feature(name, family, f"{meaning}, per word"))

        for name in dict.fromkeys([*self.symbols, *self.lists]):
            kind, _, topic = name.partition("_")
            if kind in _LISTED:
                what = " and ".join(["words"] * (name in self.lists) + ["symbols"] * (name in self.symbols))
                add(name, "pos" if kind == "gendered" else kind, f"{what.capitalize()} on the list {topic}")
        tags = [*tagging.CLASSES] * bool(self.treebank or self.languages) + ["abbreviation"] * bool(self.languages)
        for name in tags:
            add(f"pos_{name}", "pos", f"Parts of speech of the class {name.replace('_', ' ')}")
        for tag in tagging.PENN if "en" in self.languages and not self.treebank else ():
            add(_tag_name(tag), "pos", f"The Penn tag {tag}")
        for word in self.function_words:
            add(f"word_{word}", "function_words", f"Uses of {word}")
        for affix in self.affixes:
            name, verb = _affix_name(affix), "start" if affix[-1] == "-" else "end"
            add(name, "affixes", f"Longer words that {verb} with {affix.strip('-')}")
        for name in self.dictionary:
            add(name, "dictionary", f"Entries of your category {name.removeprefix('dict_')}")
        return found

    def measure(self, texts: Strings, bounds: np.ndarray) -> np.ndarray:
        """Authors by features. `bounds` are where each author's texts start, and the last one's stop."""
        rows = np.empty((len(bounds) - 1, len(self.features)))
        for first in range(0, len(rows), _AUTHORS_AT_ONCE):
            some = bounds[first : first + _AUTHORS_AT_ONCE + 1]
            found = self._measure(texts[some[0] : some[-1]], some - some[0])
            rows[first : first + len(some) - 1] = np.stack([found[feature.name] for feature in self.features]).T
        return rows

    def _measure(self, texts: Strings, bounds: np.ndarray) -> dict[str, np.ndarray]:
        n_documents, unlinked = np.diff(bounds), Unlinked.of(texts)
        owners = np.repeat(np.arange(len(n_documents)), n_documents)
        counts: dict[str, np.ndarray] = {}
        for groups, vocabulary, members in self._symbols:
            surface, by_symbol = count_surface(unlinked, owners, len(n_documents), vocabulary)
            counts |= surface | dict(zip(groups, (by_symbol @ members).T, strict=True))
        counts |= {n: np.bincount(owners, getattr(unlinked, n), len(n_documents)) for n in ("links", "mentions")}

        is_retweet = np.asarray(
            pc.starts_with(pc.ascii_ltrim_whitespace(pc.utf8_slice_codeunits(texts, 0, 16)), "RT @").fill_null(False)
        )

        spellings, tokens, indptr = tokenise(unlinked.text, unlinked.offsets)
        spellings = plain(spellings)
        is_spelled, word_of = pc.binary_length(spellings).to_numpy() > 0, np.full(len(spellings), -1, np.int32)
        words, word_of[is_spelled] = distinct_words(folded(spellings.filter(is_spelled)))
        words = pa.concat_arrays([words, as_array([""])])  # word -1
        whole = richness(tokens, indptr, bounds, word_of)
        rows = tally(indptr[bounds], tokens, np.where(word_of < 0, -1, np.arange(len(word_of))), np.int32)
        uses = sparse.csr_array((rows.counts, rows.columns, rows.indptr), (len(rows), len(spellings)))

        names, weights = self._describe(spellings, words, word_of)
        for name, column in zip(names, (uses @ weights).toarray().T, strict=True):
            counts[name] = counts.get(name, 0) + column
        return (
            {name: ratio(count, whole["words"]) for name, count in counts.items()}
            | whole
            | {
                "characters": counts["characters"],
                "documents": n_documents,
                "retweets": ratio(np.bincount(owners, is_retweet, len(n_documents)), n_documents),
                "document_words": ratio(whole["words"], n_documents),
                "document_sentences": ratio(counts["sentences"], n_documents),
                "sentence_words": ratio(whole["words"], counts["sentences"]),
                "sentence_characters": ratio(counts["characters"], counts["sentences"]),
                "sentence_phrases": ratio(counts["phrases"], counts["sentences"]),
            }
        )

    def _describe(
        self, spellings: pa.Array, words: pa.Array, word_of: np.ndarray
    ) -> tuple[list[str], sparse.csr_array]:
        """What one use of each spelling adds to each named count."""
        lengths, is_elongated = shapes(*as_buffers(words))
        of_words = {
            "word_length": lengths,
            "long_words": lengths >= 6,
            "short_words": lengths <= 3,
            "elongated_words": is_elongated,
        }
        if "ar" in self.languages:
            is_listed = np.asarray(pc.is_in(words, as_array(arabic.LATIN_SPELLINGS)))
            of_words["arabizi_words"] = is_listed | (matches(words, _ARABIZI) & ~matches(words, _NOT_ARABIZI))
        of_spellings = {
            "capitalised_words": np.asarray(pc.utf8_is_upper(pc.utf8_slice_codeunits(spellings, 0, 1))),
            "shouted_words": np.asarray(pc.utf8_is_upper(spellings)) & (lengths[word_of] > 1),
        }
        for affix in self.affixes:  # on spellings, which keep ta marbuta apart from ha
            find, part = pc.starts_with if affix[-1] == "-" else pc.ends_with, affix.strip("-")
            has_it = np.asarray(find(words, part))[word_of] if part.isascii() else np.asarray(find(spellings, part))
            of_spellings[_affix_name(affix)] = has_it & (lengths[word_of] >= len(part) + 2)

        by_word = [_columns(of_words), *(own.categories_of(words) for own in self._dictionaries.values())]
        names = [*of_words, *(name for own in self._dictionaries for name in own), *of_spellings]
        blocks = [sparse.hstack(by_word, "csr")[word_of], _columns(of_spellings)]
        if self.treebank or self.languages:
            tags, weights = tag_counts(self.tag(spellings), _tag_features)
            names, blocks = [*names, *tags], [*blocks, weights]
        return names, sparse.hstack(blocks, "csr")

    def tag(self, spellings: pa.Array) -> pa.Array:
        """Readings of plain spellings."""
        return self._learned.tag(spellings) if self.treebank else tag_words(spellings, self.languages)

    @functools.cached_property
    def _learned(self) -> tagging.Tagger:
        return tagging.Tagger.of(self.treebank)

    @functools.cached_property
    def _dictionaries(self) -> dict[tuple[str, ...], Dictionary]:
        """Apart, since in each a word's own entry hides the others."""
        singles = {f"word_{word}": [word] for word in self.function_words}
        return {tuple(own): Dictionary(own) for own in (self.lists, singles, self.dictionary) if own}

    @functools.cached_property
    def _symbols(self) -> list[tuple[list[str], Vocabulary, np.ndarray]]:
        """Features, symbols, and which has which. The user's are apart, since a longer symbol hides a shorter."""
        users = {name: set(own) for name, own in self.symbols.items() if name in self.dictionary and own}
        usual = {name: set(own) for name, own in self.symbols.items() if name not in self.dictionary}
        usual["emoticons"] = {symbol for own in usual.values() for symbol in own if symbol.isascii()}
        found = []
        for groups in filter(None, (usual, users)):
            vocabulary = Vocabulary(sorted(set().union(*groups.values())))
            members = np.array([[symbol in own for own in groups.values()] for symbol in vocabulary.columns], float)
            found.append((list(groups), vocabulary, members))
        return found


def _tag_features(tag: str) -> list[str]:
    coarse = [f"pos_{tagging.CLASS_OF[tag]}"] if tag in tagging.CLASS_OF else []
    return coarse + [_tag_name(tag)] * (tag in tagging.PENN)


def _tag_name(tag: str) -> str:
    return f"tag_{tag.replace('$', 'S')}"


def _affix_name(affix: str) -> str:
    return f"prefix_{affix[:-1]}" if affix[-1] == "-" else f"suffix_{affix[1:]}"


def _columns(values: dict[str, np.ndarray]) -> sparse.csr_array:
    columns = list(values.values())
    rows = [np.flatnonzero(column) for column in columns]
    data = np.concatenate([column[own] for column, own in zip(columns, rows, strict=True)]).astype(float)
    indptr = np.cumsum([0, *map(len, rows)])
    return sparse.csc_array((data, np.concatenate(rows), indptr), (len(columns[0]), len(columns))).tocsr()

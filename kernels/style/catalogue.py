"""The name, family and meaning of every feature that does not depend on a word list."""

from dataclasses import dataclass

from .surface import SPECIALS
from .symbols import EMOJI


@dataclass(frozen=True)
class Feature:
    name: str
    family: str
    meaning: str


def per_word(meanings: dict[str, str]) -> dict[str, str]:
    return {name: f"{meaning}, per word" for name, meaning in meanings.items()}


_FAMILIES = {
    "words": {
        "words": "Words in all",
        "word_length": "Mean characters in a word",
        **per_word(
            {
                "long_words": "Words of six or more characters",
                "short_words": "Words of one to three characters",
                "elongated_words": "Words with one letter three times running",
                "capitalised_words": "Words that start with a capital",
                "shouted_words": "Words of two or more characters whose letters are all capitals",
            }
        ),
    },
    "richness": {
        **per_word({"types": "Different words"}),
        "hapaxes": "Words used once",
        "dislegomena": "Words used twice",
        "yule_k": "Yule's K",
        "simpson_d": "Simpson's D",
        "sichel_s": "Sichel's S",
        "honore_r": "Honoré's R",
        "entropy": "Entropy of the words, in nats",
        "document_entropy": "Mean of that entropy within each document that has a word",
    },
    "ngrams": per_word(
        {
            "bigrams": "Different pairs of neighbouring words",
            "single_bigrams": "Pairs used once",
            "trigrams": "Different triples of neighbouring words",
            "single_trigrams": "Triples used once",
        }
    ),
    "characters": {
        "characters": "Characters in all",
        **per_word(
            {
                "letters": "Letters of any script",
                "capitals": "Capital letters",
                "latin_letters": "Latin letters",
                "arabic_letters": "Arabic letters",
                "digits": "Digits of any script",
                "spaces": "White space characters",
                **{f"char_{name}": f"The character {character}" for name, character in SPECIALS.items()},
            }
        ),
    },
    "punctuation": per_word(
        {
            "apostrophes": "Apostrophes and single quotes",
            "full_stops": "Full stops",
            "commas": "Commas, Arabic ones too",
            "colons": "Colons",
            "semicolons": "Semicolons, Arabic ones too",
            "question_marks": "Question marks, Arabic ones too",
            "exclamation_marks": "Exclamation marks",
            "quotes": "Double quotes and guillemets",
            "parentheses": "Round brackets",
            "question_runs": "Runs of two or more question marks",
            "exclamation_runs": "Runs of two or more exclamation marks",
            "ellipses": "Ellipses, and runs of two or more full stops",
            "hashtags": "Hashtags",
            "mentions": "@mentions",
            "links": "Links",
        }
    ),
    "structure": {
        "documents": "Documents in all",
        "retweets": "Share of documents that start with RT @",
        "document_words": "Mean words in a document",
        "document_sentences": "Mean sentences in a document",
        "sentence_words": "Mean words in a sentence",
        "sentence_characters": "Characters for each sentence",
        "sentence_phrases": "Mean phrases in a sentence",
        **per_word({"lines": "Lines that are not blank", "blank_lines": "Blank lines", "paragraphs": "Paragraphs"}),
    },
    "emoji": per_word(
        {
            "emoji": "Emoji characters",
            "emoticons": "Emoticons typed in ASCII",
            **{f"emoji_{name}": f"Emoji of the class {name.replace('_', ' ')}" for name in EMOJI},
        }
    ),
}
_ARABIC = {
    "spelling": per_word(
        {
            "diacritics": "Arabic vowel marks",
            "tatweels": "Tatweels",
            "presentation_forms": "Arabic letters in presentation forms",
            "hamza_alefs": "Alefs with hamza or madda",
            "ta_marbutas": "Ta marbutas",
            "alef_maqsuras": "Alef maqsuras",
            "arabic_digits": "Arabic-Indic digits",
            "arabic_marks": "Arabic commas, semicolons and question marks",
            "arabizi_words": "Arabic words in Latin letters, such as 7abibi and yalla",
        }
    )
}


def fixed_features(has_arabic: bool) -> list[Feature]:
    families = _FAMILIES | (_ARABIC if has_arabic else {})
    return [Feature(name, family, meaning) for family, own in families.items() for name, meaning in own.items()]

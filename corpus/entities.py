"""HTML entities, which scraped text is full of in any format. Left alone, `nbsp` and `amp` would be words."""

import html
import html.entities
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .scanning import cut_at, entity_bounds, uncut

_NUMBER = re.compile(r"#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}")
# How engines mark the query's words.
_HIGHLIGHT = r'(?i)<(?:b|em|strong|mark|span class="searchmatch")>([^<>]*)</(?:b|em|strong|mark|span)>'


def unescape_column(table: pa.Table, name: str = "text") -> pa.Table:
    """Decode as often as the text was escaped, so that doing it again changes nothing.

    But for `&nbsp`, an entity needs its semicolon: a bare `&copy=1` or `R&notes` is the author's own text.
    """
    column = pa.chunked_array(map(_unescape, table[name].chunks), pa.large_string())
    return table.set_column(table.schema.get_field_index(name), name, column)


def without_markup(table: pa.Table, name: str) -> pa.ChunkedArray:
    """A search result's title or snippet, with neither entities nor highlights."""
    return pc.replace_substring_regex(unescape_column(table, name)[name], _HIGHLIGHT, r"\1")


def _unescape(strings: pa.Array) -> pa.Array:
    data, offsets = uncut(strings)
    bounds = entity_bounds(data, offsets)
    if not len(bounds):
        return strings
    found = cut_at(data, bounds).take(np.arange(0, len(bounds), 2)).dictionary_encode()
    meanings = pa.array(map(_meaning, found.dictionary.to_pylist()), pa.large_string())
    if meanings.equals(found.dictionary):
        return strings
    meanings = meanings.take(found.indices)
    stretches = cut_at(data, np.r_[offsets[0], bounds, offsets[-1]])
    spliced = pc.replace_with_mask(stretches, np.arange(len(stretches)) % 2 == 1, meanings)
    growth = np.r_[0, np.cumsum(pc.binary_length(meanings).to_numpy() - np.diff(bounds)[::2])]
    decoded = cut_at(spliced.buffers()[2], offsets - offsets[0] + growth[np.searchsorted(bounds[::2], offsets)])
    return pc.if_else(strings.is_valid(), decoded, None) if strings.null_count else decoded


def _meaning(chain: str) -> str:
    """Of `&name;`, or of `&amp;amp;name;` and the like."""
    names = chain[1:].split(";")
    for at, name in enumerate(names[:-1]):
        character = html.unescape(f"&{name};") if _NUMBER.fullmatch(name) else html.entities.html5.get(f"{name};")
        if character != "&":
            return "&" + ";".join(names[at:]) if character is None else character + ";".join(names[at + 1 :])
    return "\xa0" if names[-1] else "&"

"""What a job asks of a corpus, and which columns answer it."""

import functools
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from . import activity_columns, result_lists
from .color_columns import ANY_USUAL, COLOR, Slots, usual_tiers
from .errors import InputError, some
from .selection import Selection

NO_AUTHOR = "none"  # as --author
PLACES = ("file", "folder", "parent_folder", "sheet")  # columns that say where a row was
RESULT = " result "  # before the name of a search result's part
UNREADABLE = "sociolect_unreadable"  # for a row that could not be read: the cause, a line break, then the row

# Usual names, in tiers: a later tier counts only where no earlier name is present.
_USUAL = {
    "text": (
        "text",
        "full_text post post_text body content tweet tweet_text message comment document",
        "sentence essay review review_text comment_text selftext",
        "description bio",
        "title headline",
    ),
    "author": (
        "author",
        "author_id authorid user_id userid blogger_id",
        "user username user_name screen_name author_name blogger writer speaker",
        "user_screen_name user_username author_username",
        "uid account_id participant_id speaker_id subject_id writer_id",
        "handle account participant",
        "name",
        "id",
    ),
}
_SPACING = re.compile(r"[\s_.-]+")


@functools.lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A column's name, whatever its letter case and spacing."""
    return _SPACING.sub("_", name.replace("\ufeff", "").strip().casefold())


def keys_for(name: str) -> tuple[str, str]:
    """Where to look for a column that the user named. A tweet keeps its account's under `user`."""
    return key(name), f"user_{key(name)}"


@dataclass(frozen=True)
class Request:
    """The columns that a job reads, and what the user said about the files."""

    text: str | None = None
    author: str | None = None
    others: tuple[str, ...] = ()  # these must be present, and are read as text; a label comes first
    everything: bool = False  # take the remaining columns too, in their own types
    preferred: tuple[str | None, str | None] = (None, None)  # text and author names to try before the usual ones
    encoding: str | None = None
    sheets: tuple[str, ...] = ()
    is_second: bool = False  # its options were chosen with another corpus in mind
    is_labelled: bool = False
    colors: Slots = ()  # if there are any, they are read in place of a text
    activity: bool = False  # take any profile counts and posting times too, as numbers
    results: tuple[tuple[str, str | None], ...] = ()  # the text is a title: take these parts too, by any given names

    @classmethod
    def of(cls, selection: Selection, everything: bool = False) -> Request:
        others = (*([selection.label] if selection.label else []), *selection.where)
        text, author, sheets = selection.text, selection.author, tuple(selection.sheet)
        return cls(
            text,
            author,
            others,
            everything,
            encoding=selection.encoding,
            sheets=sheets,
            is_labelled=bool(selection.label),
        )

    def for_second_corpus(self, labelled: bool) -> Request:
        """It may have usual names where the first needed options."""
        others = self.others if labelled else ()
        return replace(
            self,
            text=None,
            author=None,
            others=others,
            preferred=(self.text, self.author),
            is_second=True,
            is_labelled=labelled,
        )

    def tiers(self, role: str) -> list[list[str]]:
        """The names that the `text` or the `author` may go by, the likeliest first."""
        given, preferred = getattr(self, role), self.preferred[role == "author"]
        if role == "author" and key(given or preferred or "") == NO_AUTHOR:
            return []
        if given:
            return [[name] for name in keys_for(given)]
        usual, earlier = [tier.split() for tier in _USUAL[role]], key(preferred or "")
        if self.results and role == "text":
            return [*([name] for name in result_lists.TITLES), *usual]
        if not earlier or earlier.isdigit():  # a number says nothing about a file that has a header
            return usual
        return [*usual, [earlier]] if earlier in PLACES else [[earlier], *usual]

    def names(self, role: str) -> set[str]:
        return {name for tier in self.tiers(role) for name in tier}

    @property
    def result_names(self) -> set[str]:
        return {name for part, given in self.results for name in ([key(given)] if given else result_lists.PARTS[part])}

    def color_tiers(self, slot: str, name: str) -> list[list[str]]:
        """A field's bare name, such as `link`, means its usual column if there is one."""
        own = [[spelling] for spelling in keys_for(name)] if name else []
        if name in ("", slot):
            return usual_tiers(slot) + own
        return own + usual_tiers(slot) if self.is_second else own

    @functools.cached_property
    def color_names(self) -> set[str]:
        slots = self.colors or ANY_USUAL * self.everything
        return {name for slot in slots for tier in self.color_tiers(*slot) for name in tier}

    @property
    def content(self) -> set[str]:
        """The names that the text or the colours may go by."""
        return self.color_names if self.colors else self.color_names | self.names("text")

    def locate(self, names: Sequence[str], where: str) -> dict[str, int]:
        """The position among `names` of each column to keep, by the name it will have."""
        keys = [key(name) for name in names]

        def find(wanted: Collection[str], remedy: str) -> int | None:
            found = [position for position, name in enumerate(keys) if name in wanted]
            if len(found) > 1:
                raise InputError(f"{where} has columns {some([names[at] for at in found])}. {remedy}")
            return found[0] if found else None

        def missing(what: str, remedy: str = "") -> InputError:
            return InputError(f"{where} has no {what}. Its columns are {some(names, 50)}.{remedy}")

        def first(tiers: list[list[str]], what: str, option: str) -> int | None:
            found = (find(tier, f"Choose the {what} with --{option}, by a name that only one has.") for tier in tiers)
            return next((at for at in found if at is not None), None)

        kept = {}
        for slot, name in self.colors:
            if (at := first(self.color_tiers(slot, name), "colours", "colors")) is not None:
                kept[COLOR + slot] = at
            elif name:
                raise missing(f"column {name!r} (--colors)")
        if self.colors and not kept:
            raise missing("colour column that goes by a usual name", " Name them with --colors.")
        for role, given in (("text", self.text), ("author", self.author))[bool(self.colors) :]:
            if (at := first(self.tiers(role), role, role)) is not None:
                kept[role] = at
            elif given and self.tiers(role):
                raise missing(f"column {given!r} (--{role})")
        if "text" not in kept and not self.colors and self.content.isdisjoint(keys):
            raise missing("text column that goes by a usual name", " Name it with --text.")
        if UNREADABLE in keys:
            kept[UNREADABLE] = keys.index(UNREADABLE)
        if self.everything:
            for at in sorted(set(range(len(keys))) - set(kept.values())):
                name = keys[at] or "column"
                is_taken = not keys[at] or name in ("text", "author") or name in kept
                kept[_unused(name, kept) if is_taken else name] = at
        for name in map(key, self.others):
            if name == "text":
                raise InputError("The text cannot also be a label or a filter. Name another column.")
            found = (find([spelling], "Rename one of them.") for spelling in keys_for(name))
            if (at := kept.get(name, next((at for at in found if at is not None), None))) is None:
                raise missing(f"column {name!r}")
            kept[name] = at
        if self.is_labelled and any(kept.get(COLOR + slot) == kept[key(self.others[0])] for slot, _ in self.colors):
            raise InputError("A colour cannot also be the label. Name the other colours with --colors.")
        taken = {kept.get("text"), *(kept[key(name)] for name in self.others[:1] if self.is_labelled)}
        for part, given in self.results:
            spellings = [key(given)] if given else result_lists.PARTS[part]
            places = [keys.index(name) for name in spellings if name in keys]
            if given and not places:
                raise missing(f"column {given!r}")
            if places := [at for at in places if given or at not in taken]:
                kept[RESULT + part] = places[0]
        if self.activity:
            kept |= {name: at for name, at in activity_columns.locate(keys, kept["text"]).items() if at not in taken}
        return kept


def _unused(name: str, taken: Collection[str]) -> str:
    return next(numbered for number in range(2, len(taken) + 3) if (numbered := f"{name}_{number}") not in taken)

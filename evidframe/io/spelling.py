"""When two spellings are one name or one word."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

_NO_WORD = ("", "?")


def tidy(text: str) -> str:
    """A name with its accents composed and single plain spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold(text: str) -> str:
    """The form in which two spellings of a name are compared."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def respell(cells: list[str], known: Iterable[str] = ()) -> list[str | None]:
    """Give each word its known spelling, or else its most frequent one.

    >>> respell(["Very Low", "very_low", "very_low", "a", "A", "?"])
    ['very_low', 'very_low', 'very_low', 'a', 'A', None]
    """
    spelling: dict[str, str | None] = {word: word for word in known}
    usual = {word_key(word): word for word in spelling}
    spelling |= dict.fromkeys(_NO_WORD)
    for cell, _ in Counter(cells).most_common():
        spelling.setdefault(cell, usual.setdefault(word_key(cell), cell))
    return [spelling[cell] for cell in cells]


def word_key(word: str) -> str:
    """What the spellings of one word share: `yes`, `Yes` and `YES.` are one, `a` and `A` two."""
    plain = unicodedata.normalize("NFKC", word) if re.search("[！-～]", word) else word
    plain = " ".join(re.sub(r"(?<=[^\W\d]{2})(?:\.$|_(?=[^\W\d]))", " ", plain).split())
    is_word = sum(map(str.isalpha, plain)) > 2 or plain.lower() in ("no", "ok")
    cased_as_prose = plain in (plain.upper(), plain.title(), plain.capitalize())
    return plain.lower() if is_word and cased_as_prose else plain


def near_misses(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each name that is one slip from an earlier one, in a word of four letters or more.

    >>> list(near_misses(["gear wear", "gear waer", "type a", "type b", "east", "west"]))
    [('gear waer', 'gear wear')]
    """
    seen: dict[str, list[str]] = {}
    for name in names:
        text, slips = fold(name), set[str]()
        for word in re.finditer(r"[a-zà-ž]{4,}", text[:100]):
            for at in range(*word.span()):
                swapped = "".join(sorted(text[at : at + 2]))
                slips.add(f"{text[:at]}{text[at + 1 :]}\0{at}")  # another letter in its place
                slips.add(f"{text[:at]}{swapped}{text[at + 2 :]}\0")
        shorter = {slip.split("\0")[0] for slip in slips if not slip.endswith("\0")}
        sought = [*slips, f"{text}\0longer", *(f"{short}\0whole" for short in shorter)]
        for other in dict.fromkeys(other for key in sought for other in seen.get(key, ())):
            if fold(other) != text:
                yield name, other
        for key in (*slips, f"{text}\0whole", *(f"{short}\0longer" for short in shorter)):
            seen.setdefault(key, []).append(name)

"""Find the hypotheses that a file's sets name, and ask about any that could be read two ways."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from evidframe.errors import DataError, EvidframeError, TooLargeError
from evidframe.io.column_roles import Role, choices, frame_option
from evidframe.io.entries import Entries
from evidframe.io.sets import (
    NEGATION,
    SetReader,
    labels_in,
    may_be_one_label,
    may_mean_unknown,
    members,
    run_together,
)
from evidframe.io.spelling import fold, near_misses
from evidframe.text_table import first_few
from evidframe.values.dsm import DSmFrame
from evidframe.values.frames import Frame

_GREEK = re.compile(r"alpha|beta|gamma|delta|epsilon|zeta|kappa|lambda|sigma|[α-ηι-υχψ]")
_PERHAPS_EMPTY = re.compile(r"φ|phi|empty(?:[ _]?set)?|conflict")
_DECIMAL = re.compile(r"(\d+),(\d+)")
_NUMBER = r"-?\d+(?:\.\d+)?"
_INTERVAL = re.compile(rf"[\[(] *({_NUMBER}) *[,;] *({_NUMBER}) *[])]")
_AND = re.compile(r"\s*[&∩]\s*")


class Hypotheses:
    """The frame of some entries, and the set that each key stands for.

    Attributes:
        frame: The given frame, or else the hypotheses that the keys name.
        masks: The bitmask of each key.
        notes: Sentences on the keys that were not read as they are written.
    """

    def __init__(
        self, entries: Entries, roles: dict[str, Role], frame: Frame | None, overlap: bool
    ) -> None:
        self._entries, self._roles, self._overlap = entries, dict(roles), overlap
        self._keys = entries.key.words
        self.notes: list[str] = []
        if (binary := self._in_binary_order(frame)) and frame is not None:
            self.frame, self.masks = frame, binary
            self.notes.append("The numbered sets are in binary order, from ∅ to Θ.")
            return
        self._refuse_intervals(frame)
        self.frame = self._found_frame() if frame is None else frame
        if overlap and self.frame.exclusive and any(map(self._is_intersection, self._keys)):
            self.frame = DSmFrame(list(self.frame))
            self.notes.append("The hypotheses may overlap.")
        reader = SetReader(self.frame)
        self.masks = [self._mask(key, reader) for key in self._keys]

    def _mask(self, key: str, reader: SetReader) -> int:
        role = self._roles.get(key)
        if role in (Role.WHOLE_FRAME, Role.EMPTY_SET):
            return self.frame.full if role is Role.WHOLE_FRAME else 0
        try:
            return reader.label(key) if role is Role.HYPOTHESIS else reader.mask(key)
        except EvidframeError as error:
            if role is None and (mask := reader.loosely(key)) is not None:
                if mask != self.frame.full:  # the spellings of Θ are listed anyway
                    self.notes.append(f"{key!r} is {self.frame.describe(mask)}.")
                return mask
            others = Role.WHOLE_FRAME, Role.EMPTY_SET, Role.NOTE
            hint = f"If not, add it to --frame. {choices(key, *others)}"
            if "Did you mean" not in str(error):
                hint = hint.replace("If not, add", "Add")
            if _AND.search(key) and not self._overlap:
                hint = "Add --overlap if it is an intersection."
            raise self._entries.key_error(key, f"{error} {hint}") from None

    def _is_intersection(self, key: str) -> bool:
        return key not in self._roles and key not in self.frame.labels and bool(_AND.search(key))

    def _holds_mass(self, key: str) -> bool:
        return bool(self._entries.value[self._entries.under(key)].any())

    def _in_binary_order(self, frame: Frame | None) -> list[int] | None:
        """R's packages number all the subsets, with the first hypothesis as the lowest bit."""
        count, keys = len(self._keys), list(self._keys)
        numberings = ([str(at + start) for at in range(count)] for start in (0, 1))
        if count < 4 or count & (count - 1) or self._roles or keys not in numberings:
            return None
        if frame is not None:
            return list(range(count)) if frame.exclusive and 1 << len(frame) == count else None
        if not self._holds_mass(keys[0]):
            raise self._error(
                f"the sets {keys[0]} to {keys[-1]} could be all the subsets of "
                f"{count.bit_length() - 1} hypotheses, in binary order. If so, name those in order "
                f"with --frame. If each number is a hypothesis, add {frame_option(keys)}."
            )
        return None

    def _refuse_intervals(self, frame: Frame | None) -> None:
        labels = set(map(str, frame or ()))
        keys = [key for key in self._keys if key not in self._roles and key not in labels]
        bracketed = {key: _INTERVAL.fullmatch(key) for key in keys if key[0] in "[("}
        ends = {
            key: (float(found[1]), float(found[2])) for key, found in bracketed.items() if found
        }
        if len(ends) < len(bracketed):
            return  # lists of other lengths
        alone = {float(key) for key in (*keys, *labels) if re.fullmatch(_NUMBER, key)}
        points = alone.union(*ends.values())
        for key, (low, high) in ends.items():
            if not alone or any(low < point < high for point in points):
                raise self._entries.key_error(
                    key,
                    f"{key!r} looks like an interval of numbers, but hypotheses are a finite list. "
                    "Cut the range into bands, and write each set as its bands, as in low|medium. "
                    f"For a set of just the two numbers, write {low:g}|{high:g}.",
                )

    def _found_frame(self) -> Frame:
        self._settle_decimal_commas()
        self._settle_symbols()
        named: dict[str, list[str]] = {}
        for key in self._keys:
            with self._at(key):
                if key not in self._roles:
                    named[key] = members(key) or []
                elif self._roles[key] is Role.HYPOTHESIS:
                    named[key] = [key]
        if self._overlap:
            named |= {
                key: [part for name in names for part in _AND.split(name.strip("()"))]
                for key, names in named.items()
                if key not in self._roles
            }
        labels = labels_in(named.values())
        if len(labels) < 2:
            raise self._error("fewer than two hypotheses are named. List them all with --frame.")
        alone = {fold(names[0]) for names in named.values() if len(names) == 1}
        for key, names in named.items():
            if key not in self._roles and may_be_one_label(key, alone):
                raise self._error(
                    f"{key!r} could be one hypothesis or a set of {len(names)}. Write "
                    f"{'|'.join(names)} for the set. {choices(key, Role.HYPOTHESIS)}"
                )
        doubted = [label for label in labels if label not in self._roles]
        self._refuse_runs_of_letters(labels, doubted)
        for label in doubted:  # first, since a --frame that is offered would list it as a label
            if may_mean_unknown(label) or self._is_lone_letter(label, labels):
                raise self._doubt(label, "Θ", Role.WHOLE_FRAME)
        for label in doubted:
            self._refuse_other_readings(label, labels)
        self._refuse_typing_mistakes(named, labels, alone)
        return Frame.of(labels)

    def _settle_decimal_commas(self) -> None:
        """Where the masses have decimal commas, `1,5` can be a label as well as a set."""
        found = [match for key in self._keys if (match := _DECIMAL.fullmatch(key))]
        found = [match for match in found if match[0] not in self._roles]
        if all(match[1] in self._keys and match[2] in self._keys for match in found):
            return
        cells = (
            word
            for sheet in self._entries.sheets.values()
            for column in sheet.columns
            for word in column.words[:20]
        )
        if not any(cell.startswith("0,") and cell not in self._keys for cell in cells):
            return
        if not any(match[1] == "0" or int(match[1]) >= int(match[2]) for match in found):
            key = found[0][0]
            raise self._error(
                f"{key!r} could be a number or the set {key.replace(',', '|')}. List the "
                f"hypotheses between vertical bars, as in {frame_option([key, '...'])}."
            )
        self._roles |= {match[0]: Role.HYPOTHESIS for match in found}

    def _settle_symbols(self) -> None:
        """Θ and ∅ go by names that can also be those of hypotheses."""
        words = {key: fold(key) for key in self._keys if key not in self._roles}
        has_greek = any(_GREEK.fullmatch(fold(key)) for key in self._keys)
        records, _ = self._entries.records
        is_last = np.append(records[1:] != records[:-1], True) | (
            self._entries.key.codes == len(self._keys) - 1
        )
        for key, word in words.items():
            is_among_others = word == "omega" and not is_last[self._entries.under(key)].all()
            if is_among_others or (
                has_greek and word in ("theta", "omega", "ω", "θ") and key not in "ΘΩ"
            ):
                raise self._doubt(key, "Θ", Role.WHOLE_FRAME)
            if word == "φ" and not has_greek and not self._holds_mass(key):
                self._roles[key] = Role.EMPTY_SET
            elif _PERHAPS_EMPTY.fullmatch(word):
                raise self._doubt(key, "∅", Role.EMPTY_SET)

    def _refuse_runs_of_letters(self, labels: list[str], doubted: list[str]) -> None:
        letters = sorted(set("".join(labels)))
        are_runs = all(label.isalpha() and list(label) == sorted(set(label)) for label in labels)
        is_alphabet = (
            ord(letters[-1]) - ord(letters[0]) < len(letters) or "".join(letters) in labels
        )
        runs = [label for label in doubted if len(label) > 1]
        if any(re.search("[|∪]", key) for key in self._keys):
            return  # the file has its own way to write sets
        if runs and are_runs and is_alphabet and len("".join(labels)) > len(letters):
            raise self._error(
                f"{runs[0]!r} could be a hypothesis of its own or the set {'|'.join(runs[0])}. Add "
                f"{frame_option(letters)} if each letter is a hypothesis, or "
                f"{frame_option(labels)} if each name is."
            )

    def _refuse_other_readings(self, label: str, labels: list[str]) -> None:
        parts, joiner = run_together(label, labels)
        negated = NEGATION.fullmatch(label)
        if negated and len(labels) > 2 and fold(negated[1]) in map(fold, labels):
            reading = f"everything but {negated[1]!r}"
        elif parts and _AND.fullmatch(joiner):
            raise self._error(
                f"{label!r} could be a hypothesis of its own or the intersection "
                f"{'∩'.join(parts)}. Add --overlap if the hypotheses can hold at once. "
                f"{choices(label, Role.HYPOTHESIS)}"
            )
        elif parts and joiner.strip().lower() in ("and", "-"):
            raise self._error(
                f"{label!r} could be a hypothesis of its own or a set. Write a|b for 'a or b', or "
                f"a&b with --overlap for 'both a and b'. {choices(label, Role.HYPOTHESIS)}"
            )
        elif parts:
            reading = f"the set {'|'.join(parts)}"
        else:
            return
        simple = [
            other for other in labels if other != label and not run_together(other, labels)[0]
        ]
        raise self._error(
            f"{label!r} could be a hypothesis of its own or {reading}. Add "
            f"{frame_option(simple)} if it is the set. {choices(label, Role.HYPOTHESIS)}"
        )

    def _is_lone_letter(self, label: str, labels: list[str]) -> bool:
        """Papers call the frame U, X or H. That stands out among words, or after A, B, C."""
        if not re.fullmatch("[UXHS*?]", label.upper()) or Role.WHOLE_FRAME in self._roles.values():
            return False
        if any(key not in self._roles and members(key) is None for key in self._keys):
            return False
        others = [other.upper() for other in labels if other != label]
        is_among_words = all(len(other) > 1 for other in others)
        return len(others) > 1 and (
            is_among_words or (label in "Uu" and "".join(sorted(others)) in "ABCDEFGH")
        )

    def _refuse_typing_mistakes(
        self, named: dict[str, list[str]], labels: list[str], alone: set[str]
    ) -> None:
        """A label is suspect if it is one letter from another that is used in its place."""
        for pair in near_misses(labels):
            keys = {
                label: [key for key, names in named.items() if fold(label) in map(fold, names)]
                for label in pair
            }
            users = {
                label: set(self._entries.records[0][self._entries.under(*keys[label])].tolist())
                for label in pair
            }
            typo, meant = sorted(pair, key=lambda one: (fold(one) in alone, len(users[one])))
            is_only_in_sets = fold(typo) not in alone and fold(meant) in alone
            is_rare = len(users[typo]) <= max(1, len(users[meant]) / 2)
            is_suspect = is_only_in_sets or (is_rare and users[typo].isdisjoint(users[meant]))
            if is_suspect and not set(keys[typo]) & set(keys[meant]) and typo not in self._roles:
                raise self._entries.key_error(
                    keys[typo][0],
                    f"{typo!r} looks like a typing mistake for {meant!r}. Correct it. If they are "
                    f"two hypotheses, add {frame_option(labels)}.",
                )

    def _doubt(self, key: str, symbol: str, role: Role) -> DataError:
        ways = choices(key, role, Role.HYPOTHESIS)
        return self._error(f"{key!r} could be a hypothesis of its own or the set {symbol}. {ways}")

    def _error(self, problem: str) -> DataError:
        files = list(self._entries.sheets)
        return DataError(f"{files[0] if len(files) == 1 else first_few(files, 3)}: {problem}")

    @contextmanager
    def _at(self, key: str) -> Iterator[None]:
        try:
            yield
        except (DataError, TooLargeError) as error:
            hint = choices(key, Role.HYPOTHESIS)
            raise self._entries.key_error(key, f"{error} {hint}") from None

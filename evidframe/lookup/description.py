"""What there is to say about a registered method, for the command line and the manual."""

from __future__ import annotations

import inspect
import re
import textwrap

import attrs

from evidframe.lookup.discovery import Entry
from evidframe.lookup.registry import registry
from evidframe.roles.kinds import Kinds, kinds_in
from evidframe.roles.method import Method, Property
from evidframe.values.masses import KINDS, ComplexMass, OpenComplexMass, OpenMass, RealMass

_SHORT = {
    RealMass: "real",
    OpenMass: "open",
    ComplexMass: "complex",
    OpenComplexMass: "open complex",
}
_SECTION = re.compile(r"^([A-Z]\w+):\n((?:    .*\n?|\n)+)", re.MULTILINE)
_ATTRIBUTE = re.compile(r"^(\w+): (.*(?:\n .*)*)", re.MULTILINE)


@attrs.frozen
class Setting:
    """One setting of a method.

    Attributes:
        name: Its name.
        default: Its default as it would be typed after the name; None if it must be given.
        meaning: What the docstring says of it, in Markdown.
    """

    name: str
    default: str | None
    meaning: str


@attrs.frozen
class Description:
    """A method as its docstring and its class statement describe it.

    Attributes:
        entry: Its role, name, class and distribution.
        summary: The first paragraph of the docstring.
        details: The rest up to the sections, in Markdown with formulas between dollar signs.
        settings: Its settings, in the order of the constructor.
        takes: The kinds of mass that it takes; none for a role that starts from data.
        gives: The kinds of mass that it gives; none for a role that gives numbers.
        claims: The properties that it claims, in words.
        citation: Where it was published.
    """

    entry: Entry
    summary: str
    details: str
    settings: tuple[Setting, ...]
    takes: Kinds
    gives: Kinds
    claims: tuple[str, ...]
    citation: str

    @property
    def kinds(self) -> str:
        """The kinds in short, such as `real, open → open`."""
        takes, gives = _in_short(self.takes), _in_short(self.gives)
        return takes if gives in ("", takes) else f"{takes} → {gives}".strip()


def describe(entry: Entry) -> Description:
    """Describe a method. Where its kinds or claims depend on its settings, the defaults count.

    Examples:
        >>> description = describe(registry.entry("rule", "dempster"))
        >>> description.kinds, description.claims
        ('real', ('commutative', 'associative', 'vacuous neutral'))
    """
    method = entry.method
    summary, _, details = _SECTION.sub("", _docstring(method)).strip().partition("\n\n")
    meanings = {k: v for base in reversed(method.__mro__) for k, v in _meanings(base).items()}
    settings = tuple(
        Setting(field.name, _default(field.default), meanings.get(field.name, ""))
        for field in attrs.fields(method)
        if field.init
    )
    try:
        example: Method | None = registry.create(entry.role, entry.qualified_name)
    except Exception:  # it needs settings, or is broken, which must not hide the other methods
        example = None
    claims = (example or method).properties
    return Description(
        entry,
        " ".join(summary.split()),
        details,
        settings,
        *_kinds(method, example),
        tuple(map(in_words, claims)) if isinstance(claims, Property) else (),
        method.citation,
    )


def in_words(claim: Property) -> str:
    """The name of a property as reports print it."""
    return str(claim.name).lower().replace("_", " ").replace("non ", "non-")


def _docstring(method: type) -> str:
    return inspect.cleandoc(method.__doc__ or "")


def _meanings(method: type) -> dict[str, str]:
    section = dict(_SECTION.findall(_docstring(method))).get("Attributes", "")
    found = _ATTRIBUTE.findall(textwrap.dedent(section))
    return {name: " ".join(text.split()) for name, text in found}


def _default(value: object) -> str | None:
    if value is attrs.NOTHING:
        return None
    if isinstance(value, attrs.Factory):  # type: ignore[arg-type]  # its stub calls it a function
        return "computed"
    if isinstance(value, Method):
        return getattr(value, "name", repr(value))
    return value if isinstance(value, str) else repr(value)


def _kinds(method: type[Method], example: Method | None) -> tuple[Kinds, Kinds]:
    if method.starts_from != "masses":
        given = getattr(example, "gives", None)
        return (), (given,) if given else method.declared_kinds
    takes = example.accepts if example else method.declared_kinds
    if method._gives is None:
        return takes, ()
    outputs = map(example.output_kind, takes) if example else kinds_in(method._gives)
    return takes, tuple(dict.fromkeys(outputs))


def _in_short(kinds: Kinds) -> str:
    return "any" if len(kinds) == len(KINDS) else ", ".join(_SHORT[kind] for kind in kinds)

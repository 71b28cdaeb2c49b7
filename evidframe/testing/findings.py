"""What the checks found."""

import textwrap

import attrs

from evidframe.errors import EvidframeError, SettingError, nearest
from evidframe.text_table import counted


class ConformanceError(EvidframeError, AssertionError):
    """A method failed a conformance check."""


@attrs.frozen
class Finding:
    """The outcome of one check: it held, it failed, it was stopped, or no trial could be made.

    Attributes:
        name: The name of the check.
        trials: On how many trials it held.
        counterexample: The smallest failing input that was found, with what the method gave.
        refusal: Why the first input that could not be tried was left out.
        stopped: Why the check was stopped before its end, if it ran too long.
    """

    name: str
    trials: int
    counterexample: str = ""
    refusal: str = ""
    stopped: str = ""

    @property
    def failed(self) -> bool:
        """Whether there is a counterexample."""
        return bool(self.counterexample)

    @property
    def held(self) -> bool:
        """Whether it was tried, and never failed. That is evidence, not proof."""
        return self.trials > 0 and not (self.failed or self.stopped)

    def __str__(self) -> str:
        if self.failed:
            return f"{self.name}: failed\n{textwrap.indent(self.counterexample, '    ')}"
        if self.stopped:
            return f"{self.name}: stopped. {self.stopped}"
        if self.held:
            return f"{self.name}: held on {counted(self.trials, 'trial')}"
        return f"{self.name}: not tried. {self.refusal}"


@attrs.frozen
class CheckReport:
    """The findings on one method. Index it by the name of a check."""

    findings: tuple[Finding, ...]

    @property
    def failures(self) -> tuple[Finding, ...]:
        """The findings that have a counterexample."""
        return tuple(finding for finding in self.findings if finding.failed)

    def __getitem__(self, name: str) -> Finding:
        known = {finding.name: finding for finding in self.findings}
        if name not in known:
            raise SettingError(
                f"There is no check {name!r}.{nearest(name, known)} Choose from {', '.join(known)}."
            )
        return known[name]

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))

"""What was left out of a data set, by reason and with examples."""

from collections import Counter
from dataclasses import dataclass, field

from paragen_core.errors import some_of

_EXAMPLES = 3


@dataclass
class LeftOut:
    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)

    def add(self, reason: str, example: object) -> None:
        """`reason` reads on after a number. The examples kept do not depend on the order of the rows."""
        self.counts[reason] += 1
        self.examples[reason] = sorted({*self.examples.get(reason, ()), str(example)[:200]})[:_EXAMPLES]

    def lines(self) -> list[str]:
        return [
            f"left out {count:,} {reason}, such as {some_of(self.examples[reason])}"
            for reason, count in sorted(self.counts.items())
        ]

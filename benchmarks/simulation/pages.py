"""A table of the manual, whose rows are measured population by population."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Table:
    """It lies in the `page` after the comment that has its `name`."""

    page: Path
    name: str
    header: str
    populations: Collection[str]
    measure: Callable[[str], Iterator[str]]

    def rewrite(self, population: str) -> None:
        """Puts new rows in place of the population's, and keeps those of the others."""
        rows = list(self.measure(population))
        print(*rows, sep="\n", flush=True)
        start, end = f"<!-- {self.name} -->\n", "<!-- end -->"
        before, rest = self.page.read_text().split(start)
        old, after = rest.split(end, 1)
        lines = [self.header]
        for name in self.populations:
            kept = [line for line in old.splitlines() if line.startswith(f"| {name} |")]
            lines += rows if name == population else kept
        self.page.write_text(before + start + "\n".join(lines) + "\n" + end + after)

"""Pieces of Markdown that the generated pages share."""

from collections.abc import Iterable


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(" ".join(c.split()).replace("|", r"\|") for c in cells) + " |\n"

    names = list(header)
    return line(names) + "|---" * len(names) + "|\n" + "".join(map(line, rows))


def fenced(language: str, code: str) -> str:
    return f"```{language}\n{code.strip()}\n```\n"


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)

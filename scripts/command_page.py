"""docs/reference/command.md, from command_head.md and the command's own help."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from scorefold import cli
from scripts.markdown import quoted, table


def _commands(command: Any, path: str) -> Iterator[tuple[str, Any]]:
    yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{path} {name}")


def _section(path: str, command: Any, seen: set[tuple[str, str]]) -> str:
    arguments, new, old = [], [], []
    for each in command.params:
        if each.param_type_name == "argument":
            name = each.name.upper()
            arguments.append(name if each.required else f"[{name}]")
            entry = (f"`{name}`", each.help or "")
        elif each.hidden:
            continue
        else:
            entry = (quoted([*each.opts, *each.secondary_opts]), each.help or "")
        if entry in seen:
            old.append(entry[0].split(",")[0])
        elif entry[1] or each.param_type_name == "option":
            new.append(entry)
            seen.add(entry)
    usage = " ".join(["scorefold", path, *arguments])
    parts = [f"## {path}\n", f"`{usage}`\n", " ".join((command.help or "").split()) + "\n"]
    if new:
        parts.append(table(("option", "meaning"), new))
    if old:
        parts.append(f"It {'also ' if new else ''}takes {', '.join(old)}, as above.\n")
    return "\n".join(parts)


def render() -> str:
    seen: set[tuple[str, str]] = set()
    sections = []
    for name in cli.COMMANDS:
        root: Any = typer.main.get_command(cli.build(name))
        sections += [_section(*each, seen) for each in _commands(root.commands[name], name)]
    head = Path(__file__).with_name("command_head.md").read_text(encoding="utf-8")
    return head + "\n".join(sections)

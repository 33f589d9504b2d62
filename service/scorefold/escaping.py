"""Users' text as text, in a terminal, in XML and in Markdown."""

import re
import unicodedata
from collections.abc import Callable

# Controls, invisible marks such as right-to-left overrides, surrogates and line separators.
_UNSAFE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
# Invisible too, but Persian words and emoji are spelled with them.
_JOINERS = "\u200c\u200d"
_NOT_IN_XML = "\ufffe\uffff"
# GitHub and GitLab find mentions, links, references, emoji and formulas after reading the
# backslashes, so only a code span keeps these as they are.
_ACTIVE = re.compile(r"@|\$|://|www\.|mailto:|xmpp:|(#|!|gh-)\d|:[\w+-]+:", re.IGNORECASE)
_MARKUP = re.compile(r"[\\`*\[\]<>&~#]|(?<![^\W_])_|_(?![^\W_])")
# What would begin a list or a rule, or be one of GitLab's quick actions.
_OPENING = re.compile(r"^(\d+(?=[.)]( |$))|(?=[-+=/](?![\d.])))")


def printable(text: str, spell: Callable[[str], str] = ascii) -> str:
    """On one line, with whatever a terminal would obey or XML forbids spelled out, as `\\x1b`."""

    def replace(found: re.Match[str]) -> str:
        unsafe = unicodedata.category(found[0]) in _UNSAFE or found[0] in _NOT_IN_XML
        return spell(found[0])[1:-1] if unsafe and found[0] not in _JOINERS else found[0]

    return re.sub(r"[^ -~]", replace, text)


def _word(word: str) -> str:
    if not _ACTIVE.search(word):
        return _MARKUP.sub(r"\\\g<0>", word)
    fence = "`" * (1 + max(map(len, re.findall("`+", word)), default=0))
    gap = " " * ("`" in word)
    return f"{fence}{gap}{word}{gap}{fence}"


def markdown_text(text: str) -> str:
    """One line that shows as it is written. In a table, its `|` must be escaped as well."""
    words = " ".join(map(_word, printable(text).strip().split(" ")))
    return _OPENING.sub(r"\1\\", words, count=1)

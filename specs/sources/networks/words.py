"""Quoted strings and comments, as BIF, Hugin and Netica files write them."""

import re

# An unclosed string runs to the end, or each quote within it would start another search that far.
QUOTED = r'"(?:[^"\\]|\\.)*+(?:"|\\?\Z)'
SLASH_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def unquoted(word: str) -> str:
    if not word.startswith('"'):
        return word
    continued = re.sub(r"\\\n[ \t]*", "", word[1:-1])
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), continued)


def quoted(text: str) -> str:
    text = text.replace("\\", "\\\\").replace('"', '\\"')
    for letter, character in ESCAPES.items():
        text = text.replace(character, f"\\{letter}")
    return f'"{text}"'


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1

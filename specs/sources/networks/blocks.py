"""The syntax that Hugin and Netica share: `words { key = values; ... }`, nested."""

import re
from dataclasses import dataclass, field

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.sources.networks.nodes import check_parts
from whyboard.specs.sources.networks.words import QUOTED, line_at, unquoted

DEEPEST = 50
PUNCTUATION = str.maketrans("(),|", "    ")


@dataclass
class Block:
    head: list[str]
    values: dict[str, list[str]] = field(default_factory=dict)  # flat: brackets and commas carry no meaning
    blocks: list["Block"] = field(default_factory=list)

    def word(self, key: str) -> str:
        return next(iter(self.values.get(key, ())), "")

    def text(self, key: str) -> str:
        return " ".join(self.values.get(key, ())).strip()


def read_blocks(text: str, comment: str, table_key: str) -> list[Block]:
    """The values under `table_key`, which may be millions, stay in long runs of words."""
    check_parts(text.count(";") + text.count("{"), "statements")
    stack, key = [Block([])], None
    words: list[str] = []
    tokens = re.finditer(rf'{comment}|({QUOTED})|([{{}};="])|([^{{}};="/%]+|.)', text, re.DOTALL)
    for token in tokens:
        string, sign, plain = token.groups()
        if string:
            words.append(unquoted(string))
        elif plain:
            spaced = plain.translate(PUNCTUATION)
            words += [spaced] if key == table_key else spaced.split()
        elif sign == "=":
            key, words = key or " ".join(words), []
        elif len(stack) > DEEPEST:
            raise WhyboardError(
                f"Line {line_at(text, token.start())} is past the limit of {DEEPEST} nested blocks."
            )
        elif sign == '"' or (sign == "}" and len(stack) == 1):
            raise WhyboardError(f"Line {line_at(text, token.start())} has a {sign} that matches nothing.")
        elif sign:
            if sign == "{":
                stack.append(Block(words))
                stack[-2].blocks.append(stack[-1])
            elif key is not None:
                stack[-1].values[key] = words
            elif words:
                stack[-1].blocks.append(Block(words))
            if sign == "}":
                stack.pop()
            key, words = None, []
    if len(stack) > 1 or words:
        raise WhyboardError(f"It ends in the middle of {' '.join(stack[-1].head or words)[:40]!r}.")
    return stack[0].blocks

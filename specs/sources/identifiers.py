"""Telling from its name that a column labels people or rows, and measures nothing."""

import re

_PERSON = "patient|subject|person|participant"
_ENDINGS = rf"id|rid|ptid|uid|uuid|subject|patient|({_PERSON})[ _]?(id|nbr|no|number)"
# The last two are what a row index without a heading is called, by pandas and by our reader.
IDENTIFIER = re.compile(rf"(?i:(^|[\W_])({_ENDINGS})$)|[a-z](ID|Id)$|(?i:^unnamed: \d+$)|^column 1$")

import re
from difflib import SequenceMatcher

from django.utils.html import format_html, format_html_join

# Matching takes quadratic time, so longer texts are shown as replaced whole.
MOST_WORDS = 3000


def marked_changes(before: str, after: str) -> str:
    """Both texts as one, with removed and added words marked."""
    old, new = (re.findall(r"\s*\w+|\s*\W", text) for text in (before, after))
    if max(len(old), len(new)) > MOST_WORDS:
        old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    if max(len(old), len(new)) > MOST_WORDS:
        old, new = [before], [after]
    parts = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        removed, added = "".join(old[start:end]), "".join(new[new_start:new_end])
        if change == "equal":
            parts.append(removed)
        else:
            parts += (
                format_html("<{0}>{1}</{0}>", tag, text) for tag, text in (("del", removed), ("ins", added)) if text
            )
    return format_html('<div class="text">{}</div>', format_html_join("", "{}", ([part] for part in parts)))

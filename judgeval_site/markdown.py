"""Markdown from untrusted text. It yields no raw HTML, no script link, and no image, which would call out."""

import re

from django.utils.html import format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

# Longer text is shown as it is: nobody reads it for its formatting, and rendering it would stall the page.
LONGEST_RENDERED = 50_000

MARKUP = re.compile(r"[*`#|\[]|^\s*(?:[->]|\d+\.) ", re.MULTILINE)

# References and escapes are off too, since each would hide some of what was written.
_renderer = MarkdownIt("js-default", {"breaks": True}).disable(["image", "reference", "escape"])


def render_markdown(text: str) -> SafeString:
    if len(text) > LONGEST_RENDERED or not MARKUP.search(text):
        return format_html('<div class="text">{}</div>', text)
    return format_html('<div class="markdown">{}</div>', SafeString(_renderer.render(text)))

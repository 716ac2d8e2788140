from datetime import datetime
from functools import cache
from typing import Any
from urllib.parse import urlencode

from django import template
from django.conf import settings
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from judgeval_site import jsontext
from judgeval_site.diffs import marked_changes
from judgeval_site.markdown import render_markdown

register = template.Library()
register.filter("pretty", jsontext.pretty)
register.filter("markdown", render_markdown)
register.filter("changed_to", marked_changes)


@register.simple_tag
@cache
def icon(name: str) -> str:
    sprite = static("site/icons.svg")
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name)


@register.simple_tag(takes_context=True)
def nav_link(context: template.Context, url_name: str, icon_name: str, text: str) -> str:
    """A link of the sidebar, marked while the page lies under it."""
    path = reverse(url_name, args=[context["project"].handle])
    current = SafeString(' aria-current="page"') if context["request"].get_full_path().startswith(path) else ""
    return format_html('<a href="{}"{}>{}{}</a>', path, current, icon(icon_name), text)


@register.simple_tag(takes_context=True)
def tab_link(context: template.Context, base: str, rest: str, text: str, *kept: str) -> str:
    """A tab at `base` + `rest`, which carries over the `kept` parameters of the URL."""
    request = context["request"]
    query = urlencode({key: request.GET[key] for key in kept if key in request.GET})
    is_here = request.path.split("/")[base.count("/") :] == rest.split("/")
    current = SafeString(' aria-current="page"') if is_here else ""
    return format_html('<a href="{}{}{}"{}>{}</a>', base, rest, query and f"?{query}", current, text)


@register.filter
def cell(value: Any) -> str:
    return "" if value is None else preview(value)


@register.simple_tag
def options(chosen: Any, *pairs: str) -> str:
    """The options of a select, each written as value=text."""
    parts = (pair.partition("=") for pair in pairs)
    rows = ((value, " selected" if value == chosen else "", text) for value, _, text in parts)
    return format_html_join("", '<option value="{}"{}>{}</option>', rows)


@register.filter
def absolute(request: HttpRequest, path: str = "") -> str:
    """The address at which people and programs reach `path`."""
    return (settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}") + path


@register.filter
def preview(value: Any, length: int = 160) -> str:
    text = jsontext.as_text(value)
    return text if len(text) <= length else f"{text[:length]}…"


@register.filter
def readable(value: Any) -> str:
    """JSON indented, and anything else as Markdown."""
    value = jsontext.parse_if_json(value)
    if isinstance(value, str):
        return render_markdown(value)
    return format_html('<div class="text mono">{}</div>', jsontext.pretty(value))


@register.filter
def percent(share: float | None) -> str:
    if share is None:
        return "undefined"
    # Rounding must not turn a nearly perfect rate into a perfect one, or a small one into none.
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}".replace(".0%", "%")


@register.filter
def figure(value: float | None, places: int = 2) -> str:
    return "undefined" if value is None else f"{value:z.{places}f}"


@register.filter
def points(change: float | None) -> str:
    return "undefined" if change is None else f"{100 * change:+z.1f} pts"


@register.filter
def p_value(p: float) -> str:
    return f"{p:.2g}"


@register.filter
def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0001:
        return "<$0.0001"
    return f"${amount:,.4f}" if 0 < amount < 1 else f"${amount:,.2f}"


@register.filter
def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


@register.filter
def ago(moment: datetime) -> str:
    words = naturaltime(moment).split(",")[0].removesuffix(" ago")
    text = words if words == "now" or words.endswith("from now") else f"{words} ago"
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', moment.isoformat(), f"{moment:%Y-%m-%d %H:%M:%S} UTC", text
    )

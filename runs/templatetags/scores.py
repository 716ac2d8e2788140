from django import template
from django.utils.html import format_html

from judgeval_site.template_helpers import icon, preview
from runs.models import Score
from runs.states import ScoreState

register = template.Library()

LABEL_LENGTH = 40


@register.simple_tag
def score_badge(score: Score, run_path: str = "") -> str:
    """A tag and not a template, because a page has hundreds. With `run_path`, it opens the score."""
    if score.state != ScoreState.SCORED:
        tone, text = ("warn" if score.state == ScoreState.ERROR else "", score.cause or score.get_state_display())
        content = format_html("{}{}", icon("alert") if tone else "", text.capitalize())
    elif score.passed is None:
        tone, content = "plain", format_html("{}", preview(score.label, LABEL_LENGTH))
    else:
        tone, sign, meaning = ("good", "check", "passes") if score.passed else ("bad", "cross", "fails")
        label = preview(score.label, LABEL_LENGTH)
        content = format_html('{}{}<span class="unseen">, {}</span>', icon(sign), label, meaning)
    if not run_path:
        return format_html('<span class="badge {}">{}</span>', tone, content)
    link = '<a id="score-{0}" class="badge {1}" href="{2}scores/{0}/" hx-get="{2}scores/{0}/">{3}</a>'
    return format_html(link, score.pk, tone, run_path, content)

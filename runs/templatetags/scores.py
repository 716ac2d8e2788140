from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from datasets.traces.transcripts import Transcript
from judges.models import JudgeVersion
from judgeval_site.template_helpers import figure, icon, percent, preview
from runs.alignment.aligning import validation_of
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


@register.simple_tag
def trust_badge(version: JudgeVersion) -> str:
    """How far this version agrees with held-out labels."""
    card = validation_of(version)
    if card is None:
        return SafeString(
            '<span class="badge" title="It has not been measured against ten held-out labels.">not validated</span>'
        )
    figures, source = card.held_out, ", model-labelled" if card.model_labelled else ""
    about = (
        f"Held-out agreement: {percent(figures.accuracy_low)} to "
        f"{percent(figures.accuracy_high)}, kappa {figure(figures.kappa)}"
    )
    return format_html(
        '<span class="badge info" title="{}">{} agreement, n = {}</span>',
        about,
        percent(figures.accuracy),
        f"{figures.n:,}{source}",
    )


@register.filter
def span_name(transcript: Transcript, span_id: str) -> str:
    return (span_id in transcript.spans and transcript.name_of(span_id)) or span_id

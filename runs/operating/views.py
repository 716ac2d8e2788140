from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from datasets.traces.masking import Masker
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.audit import audit
from judgeval_site.projects.doors import FORM, project_view, render_page
from judgeval_site.projects.forms import Lines, refusals_shown_on
from runs.operating import status
from runs.operating.erasure import CUSTOMER_KEYS, erase

LISTS = ("masked_attributes", "masked_patterns")


class RulesForm(forms.Form):
    masked_attributes = Lines(
        help_text="One name a line, such as user.email. It also masks keys of that name inside JSON."
    )
    masked_patterns = Lines(
        code=True, help_text="One regular expression a line. Masking applies to spans that arrive from now on."
    )
    keep_traces_days = forms.IntegerField(
        label="Days to keep traces",
        required=False,
        min_value=1,
        max_value=36_500,
        help_text="Empty keeps them all. A trace that a dataset, run or label uses is always kept.",
    )


class ErasureForm(forms.Form):
    trace_id = forms.CharField(required=False)
    customer_id = forms.CharField(
        label="Or a customer id", required=False, help_text=f"The value of {', '.join(CUSTOMER_KEYS)}."
    )


@project_view(Ability.MANAGE, methods=FORM)
def customer_data(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    initial = {name: "\n".join(getattr(project, name)) for name in LISTS} | {
        "keep_traces_days": project.keep_traces_days
    }
    rules = RulesForm(request.POST if "save" in request.POST else None, initial=initial)
    erasure = ErasureForm(request.POST if "erase" in request.POST else None)
    if rules.is_valid():
        with refusals_shown_on(rules):
            lists = [[line.strip() for line in rules.cleaned_data[name].split("\n") if line.strip()] for name in LISTS]
            Masker(*lists)
            project.masked_attributes, project.masked_patterns = lists
            project.keep_traces_days = rules.cleaned_data["keep_traces_days"]
            project.save(update_fields=[*LISTS, "keep_traces_days"])
            audit(access.user, project, "changed masking or retention", project.pk)
            messages.success(request, "Saved.")
            return redirect(request.path)
    if erasure.is_valid():
        with refusals_shown_on(erasure):
            erased = erase(access, **erasure.cleaned_data)
            messages.success(
                request,
                f"Erased {erased.traces:,} traces, {erased.examples:,} examples and {erased.scores:,} scores' texts.",
            )
            return redirect(request.path)
    return render_page(request, access, "operating/data.html", {"rules": rules, "erasure": erasure})


@project_view(Ability.MANAGE)
def server_status(request: HttpRequest, access: Access) -> HttpResponse:
    gauges = status.gauges()
    shown = [(title, gauges[name]) for name, title in status.TITLES.items()]
    return render_page(
        request,
        access,
        "operating/status.html",
        {"gauges": gauges, "shown": shown, "providers": status.provider_gauges()},
    )

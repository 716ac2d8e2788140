from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from datasets import editing
from datasets.files.columns import convert
from datasets.files.importing import import_message
from datasets.forms import ExampleForm, NewFieldForm, SchemaForm
from datasets.lookup import find_dataset, find_version
from datasets.models import Dataset, Feed, Revision
from datasets.schemas import with_columns
from datasets.traces.models import Trace
from datasets.traces.panels import trace_panel
from datasets.views.browsing import dataset_context
from judgeval_site import jsontext
from judgeval_site.errors import Conflict, Refusal
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import FORM, form_page, is_htmx, project_view, render_page
from judgeval_site.projects.forms import refusals_as_messages, refusals_shown_on


@project_view(Ability.READ)
def example(request: HttpRequest, access: Access, dataset: str, revision_id: int) -> HttpResponse:
    context = dataset_context(request, access, dataset)
    revision = Revision.objects.filter(dataset=context["dataset"]).find(access.project, pk=revision_id)
    trace = Trace.objects.within(access.project).filter(trace_id=revision.trace_id).first()
    context |= {
        "revision": revision,
        "fields": revision.fields.items(),
        "metadata": revision.metadata.items(),
        "panel": trace and trace_panel(trace),
    }
    return render_page(request, access, f"datasets/{'_' * is_htmx(request)}example.html", context)


@project_view(Ability.EDIT, methods=FORM)
def edit_example(request: HttpRequest, access: Access, dataset: str, revision_id: int | None = None) -> HttpResponse:
    found = find_dataset(access.project, dataset)
    revision = Revision.objects.filter(dataset=found).find(access.project, pk=revision_id) if revision_id else None
    form = ExampleForm(request.POST or None, version=found.current, revision=revision)
    if form.is_valid():
        with refusals_shown_on(form):
            if revision and revision.removed_in:
                raise Conflict("Someone changed or removed this example after you opened it. Open it again.")
            messages.success(request, import_message(editing.put_examples(found, access.user, [form.example()])))
            return redirect(found)
    return form_page(request, access, form, "Edit the example" if revision else "Add an example", "Save", found)


@project_view(Ability.EDIT, methods=("POST",))
def change(request: HttpRequest, access: Access, dataset: str) -> HttpResponse:
    found, posted = find_dataset(access.project, dataset), request.POST
    with refusals_as_messages(request):
        if number := posted.get("restore"):
            draft = editing.restore_version(find_version(found, number), access.user)
        elif posted.get("stop_feed", "").isdecimal():
            Feed.objects.filter(dataset=found).find(access.project, pk=posted["stop_feed"]).delete()
            return redirect("dataset-versions", access.project.handle, found.pk)
        else:
            draft = editing.remove_examples(found, access.user, posted.getlist("remove"))
        messages.success(request, import_message(draft))
    return redirect(found)


@project_view(Ability.READ, methods=FORM)
def schema(request: HttpRequest, access: Access, dataset: str) -> HttpResponse:
    context = dataset_context(request, access, dataset)
    found, text = context["dataset"], jsontext.pretty(context["version"].schema)
    whole = SchemaForm(request.POST if "schema" in request.POST else None, initial={"schema": text})
    field = NewFieldForm(request.POST if "kind" in request.POST else None)
    if request.method == "POST":
        access.require(Ability.EDIT)
    if form := next((each for each in (whole, field) if each.is_valid()), None):
        with refusals_shown_on(form):
            data = form.cleaned_data
            new = (jsontext.parse(data["schema"], "The schema"), {}) if form is whole else _with_field(found, **data)
            messages.success(request, import_message(editing.change_schema(found, access.user, *new)))
            return redirect(request.path)
    return render_page(
        request, access, "datasets/schema.html", context | {"whole": whole, "field": field, "text": text}
    )


def _with_field(dataset: Dataset, name: str, kind: str, fill: str) -> tuple[dict, dict]:
    if name in dataset.current.schema["properties"]:
        raise Refusal(f"There already is a field {name!r}.")
    extended = with_columns(dataset.current.schema, {name: {"type": kind}})
    if not fill:
        return extended, {}
    try:
        return extended | {"required": [*extended["required"], name]}, {name: convert(fill, kind)}
    except ValueError:
        raise Refusal(f"{fill!r} is not of the type {kind}.") from None

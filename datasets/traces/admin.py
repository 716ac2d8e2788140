from django.contrib import admin

from datasets.traces.models import Span, Trace
from judgeval_site.projects.admin_bases import ProjectFilter, ReadOnlyAdmin, json_display


@admin.register(Trace)
class TraceAdmin(ReadOnlyAdmin):
    list_display = ["trace_id", "name", "project", "started_at", "span_count", "failed"]
    list_select_related = ["project"]
    list_filter = [ProjectFilter, "failed", "offline"]
    fields = [*list_display, "seconds", "input_tokens", "output_tokens", "cost", "input_preview", "output_preview"]
    search_fields = ["trace_id__exact", "name"]
    ordering = ["-pk"]

    def view_on_site(self, obj: Trace) -> str:
        return obj.get_absolute_url()


@admin.register(Span)
class SpanAdmin(ReadOnlyAdmin):
    list_display = ["span_id", "name", "trace", "failed"]
    list_select_related = ["trace"]
    list_filter = [ProjectFilter, "failed"]
    fields = [*list_display, "parent_id", "revision", "received"]
    search_fields = ["trace__trace_id__exact", "span_id__exact", "name"]
    ordering = ["-pk"]

    def view_on_site(self, obj: Span) -> str:
        return obj.trace.get_absolute_url()

    def received(self, span: Span) -> str:
        return json_display(span.data)

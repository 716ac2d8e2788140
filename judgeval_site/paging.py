from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

PAGE_SIZE = 50


def page_of(request: HttpRequest, rows: QuerySet, count: int | None = None) -> Page:
    """The page that the URL asks for. Pass `count` where it is already known."""
    # Skipping over bare ids is many times cheaper than over wide, joined rows.
    paginator = Paginator(rows.values_list("pk", flat=True), PAGE_SIZE)
    if count is not None:
        paginator.count = count
    page = paginator.get_page(request.GET.get("page"))
    ids = list(page.object_list)
    by_id = {row.pk: row for row in rows.filter(pk__in=ids).order_by()}
    page.object_list = [by_id[pk] for pk in ids if pk in by_id]
    return page

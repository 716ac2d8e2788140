from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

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


@dataclass
class OpenPage:
    """A page of a list that is not counted, because counting would cost more than showing it."""

    rows: list[Any]
    number: int
    has_next: bool

    def __iter__(self) -> Iterator[Any]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def start_index(self) -> int:
        return (self.number - 1) * PAGE_SIZE + 1

    @property
    def end_index(self) -> int:
        return self.start_index + len(self.rows) - 1

    @property
    def has_previous(self) -> bool:
        return self.number > 1

    @property
    def has_other_pages(self) -> bool:
        return self.has_previous or self.has_next


def open_page_of(request: HttpRequest, rows: QuerySet) -> OpenPage:
    asked = request.GET.get("page", "")
    number = max(1, int(asked)) if asked.isdecimal() and len(asked) < 10 else 1
    ids = list(rows.values_list("pk", flat=True)[(number - 1) * PAGE_SIZE : number * PAGE_SIZE + 1])
    by_id = {row.pk: row for row in _without_filters(rows).filter(pk__in=ids[:PAGE_SIZE])}
    return OpenPage([by_id[pk] for pk in ids if pk in by_id], number, len(ids) > PAGE_SIZE)


def _without_filters(rows: QuerySet) -> QuerySet:
    plain = rows.model.objects.all()
    return plain.select_related(*related) if isinstance(related := rows.query.select_related, dict) else plain


def list_page_of(request: HttpRequest, rows: Sequence[Any], size: int = PAGE_SIZE) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))

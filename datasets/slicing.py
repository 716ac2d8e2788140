"""Parts of a dataset, by metadata or by a search."""

from collections.abc import Iterable, Sequence

from django.db.models import Q, QuerySet

from datasets.models import DatasetVersion, Revision
from judgeval_site.facets import Facet, having, mentioning, parse_facet
from judgeval_site.fields import storable

# A key with more values than this names single examples, not slices. It can still be filtered by.
MOST_SLICES_A_KEY = 200

# How many examples have each value of each metadata key. None for a key with too many values.
Slices = dict[str, dict[str, int] | None]


def count_in(slices: Slices, facets: Iterable[Facet], by: int) -> None:
    for key, value in facets:
        if (counts := slices.setdefault(key, {})) is not None:
            counts[value] = counts.get(value, 0) + by
            if not counts[value]:
                del counts[value]
            elif len(counts) > MOST_SLICES_A_KEY:
                slices[key] = None


def slice_options(version: DatasetVersion) -> list[tuple[str, int]]:
    """Each slice as key=value, with its size."""
    return [
        (f"{key}={value}", n) for key, counts in version.slices.items() for value, n in sorted((counts or {}).items())
    ]


def sliced(version: DatasetVersion, where: Sequence[str] = (), search: str = "") -> QuerySet[Revision]:
    revisions = version.revisions().filter(*(having(parse_facet(each)) for each in where if each))
    if search := search.strip():
        revisions = revisions.filter(mentioning(search, "fields") | Q(example_id=storable(search)))
    return revisions

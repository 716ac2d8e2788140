"""What comes of sessions without judges: failure tags become judges, and corrections become expected values."""

from collections.abc import Collection

from django.db import transaction

from datasets import editing
from datasets.drafts import Draft
from datasets.examples import Example
from datasets.schemas import with_columns
from judges.labeling.models import Assignment, Session, State
from judges.labeling.recording import Circumstances, NewLabel, Rater, is_held_out, record_labels
from judges.models import Judge
from judges.specs import parse_spec
from judges.versioning import create_judge
from judgeval_site import jsontext
from judgeval_site.errors import Conflict, Refusal
from judgeval_site.fields import storable
from judgeval_site.projects.models import User
from judgeval_site.projects.names import URL_BREAKING

NOTES_IN_A_RUBRIC = 12


def answers_of(session: Session) -> list[Assignment]:
    return list(session.assignments.filter(state=State.DONE).select_related("item__revision", "user").order_by("pk"))


@transaction.atomic
def merge_tags(session: Session, tags: Collection[str], into: str) -> None:
    into = " ".join(storable(into).lower().split())
    if not into or not tags:
        raise Refusal("Choose the tags to merge, and give the name that they should have.")
    for answer in session.assignments.exclude(tags=[]):
        merged = list(dict.fromkeys(into if tag in tags else tag for tag in answer.tags))
        if merged != answer.tags:
            Assignment.objects.filter(pk=answer.pk).update(tags=merged)


@transaction.atomic
def judge_from_tag(session: Session, tag: str, user: User) -> Judge:
    """A judge that passes what is free of this failure, with each review as a label."""
    answers, dataset = answers_of(session), session.dataset_version.dataset
    tagged = [each for each in answers if tag in each.tags]
    if not tagged:
        raise Refusal(f"No item has the tag {tag!r}.")
    # Notes on held-out items would leak their answers into the rubric.
    notes = dict.fromkeys(each.note for each in tagged if each.note and not is_held_out(dataset, each.item.revision))
    lines = [
        f"Is the agent's work free of this failure: {tag}?",
        "Answer no only if this failure is present. Ignore others.",
    ]
    if notes:
        lines += [
            "\nReviewers described it so:",
            *(f"- {' '.join(note.split())}" for note in list(notes)[:NOTES_IN_A_RUBRIC]),
        ]
    rubric = "\n".join(lines).replace("{{", "{ {")
    if not all(each.item.trace_id for each in answers):
        rubric += "\n" + "".join(f"\n{name}: {{{{{name}}}}}" for name in session.visible_fields)
    name = f"Free of {tag}".translate(dict.fromkeys(map(ord, URL_BREAKING), " "))[:200]
    judge = create_judge(session.project, user, name, parse_spec({"prompt": rubric}), note=f"Drafted from {session}.")
    labels = (
        NewLabel(each.item.revision, each.item.trace_id, Rater.of(each.user), tag not in each.tags, each.note)
        for each in answers
        if each.user
    )
    how = Circumstances(session.visible_fields, blind=session.blind, sampling=session.sampling)
    record_labels(judge.current, dataset, user, labels, how)
    return judge


def approve_corrections(session: Session, assignment_ids: Collection[int], user: User) -> Draft:
    """In one new version of the dataset."""
    chosen = [each for each in answers_of(session) if each.pk in assignment_ids]
    dataset, field = session.dataset_version.dataset, session.corrected_field
    if not chosen or len({each.item.revision.example_id for each in chosen}) < len(chosen):
        raise Refusal("Choose at least one correction, and no more than one for an example.")
    with editing.extended(dataset, user, lambda schema: with_columns(schema, {field: {"type": "string"}})) as draft:
        wanted = dataset.current.revisions().filter(example_id__in=[each.item.revision.example_id for each in chosen])
        current, examples = {each.example_id: each for each in wanted}, []
        for answer in chosen:
            seen, now = answer.item.revision, current.get(answer.item.revision.example_id)
            names = [name for name in session.visible_fields if name != field]
            if not now or len({jsontext.digest([each.fields.get(name) for name in names]) for each in (seen, now)}) > 1:
                raise Conflict(
                    f"The example {seen.example_id!r} was changed or removed after this correction was written."
                )
            examples.append(
                Example(now.fields | {field: answer.correction}, now.example_id, now.metadata, now.trace_id)
            )
        draft.put(examples)
    Assignment.objects.filter(pk__in=[each.pk for each in chosen]).update(approved=True)
    return draft

"""Datasets, judges and configs that live in files.

A push from the main branch changes them on the server. A push from any other changes nothing that exists, and
only says what its own runs use. Neither overwrites an edit that was made in the pages.
"""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from datasets import editing
from datasets.examples import Example
from datasets.lookup import datasets_of, find_dataset
from datasets.models import Dataset, DatasetVersion
from judges import files, versioning
from judges.lookup import find_judge, judges_of
from judges.models import JudgeVersion
from judgeval_site import jsontext
from judgeval_site.errors import Conflict, Refusal, named_in_body
from judgeval_site.fields import storable
from judgeval_site.projects.access import Access
from runs import configs
from runs.criteria import checked_criteria
from runs.lookup import configs_of
from runs.models import Push, PushedState, TestConfig
from runs.push_files import ConfigFile, DatasetFile, Files
from runs.testing import Plan


class Pushed(Struct):
    id: str
    changes: list[str]


def push(access: Access, given: Files) -> Pushed:
    pusher, defined = _Pusher(access, given), given.definitions()
    judges = dict(map(pusher.judge, defined.judges))
    datasets = {each.name: pusher.dataset(each) for each in defined.datasets}
    plans = dict(pusher.config(each, datasets, judges) for each in defined.configs)
    # A config that is not in the files still uses this push's datasets and judges.
    for config in configs_of(access.project).exclude(pk__in=plans):
        versions = [each.pinned or judges.get(each.judge.name, each.version) for each in config.judges.all()]
        version = datasets.get(config.dataset.name, config.dataset.current)
        plans[str(config.pk)] = _stored(Plan(version, versions, config.gate, config.pass_condition))
    return Pushed(str(Push.objects.create(project=access.project, plans=plans).pk), pusher.changes)


def pushed_plan(record: Push, config: TestConfig) -> Plan:
    if (stored := record.plans.get(str(config.pk))) is None:
        raise Refusal(f"That push is older than the test config {config.name!r}. Push again.")
    versions = JudgeVersion.objects.select_related("judge", "provider").in_bulk(stored["versions"])
    version = DatasetVersion.objects.filter(pk=stored["dataset_version"]).first()
    if version is None or len(versions) < len(set(stored["versions"])):
        raise Refusal("A dataset or a judge of that push has been deleted. Push again.")
    return Plan(
        version, [versions[pk] for pk in dict.fromkeys(stored["versions"])], stored["gate"], stored["pass_condition"]
    )


def _stored(plan: Plan) -> dict[str, Any]:
    ids = {"dataset_version": str(plan.dataset_version.pk), "versions": [each.pk for each in plan.versions]}
    return ids | {"gate": plan.gate, "pass_condition": plan.pass_condition}


def _named(record: Any) -> str:
    return f"{record._meta.verbose_name} {record}"


class _Pusher:
    def __init__(self, access: Access, given: Files) -> None:
        self.project, self.user, self.given = access.project, access.user, given
        self.changes: list[str] = []

    def _sync(
        self, record: Any, digest: str, state: Callable[[], Any], is_same: Callable[[], bool], write: Callable[[], Any]
    ) -> bool:
        """Brings a record in step with its file, or tells that this push needs a copy of its own."""
        last = PushedState.objects.filter(pk=record.pk).first()
        if last and last.file_digest == digest and not self.given.force:
            return False
        if not is_same():
            if self.given.from_branch:
                self.changes.append(f"{_named(record)}: changed for this branch's runs only")
                return True
            if not self.given.force and (last is None or last.server_digest != jsontext.digest(state())):
                what = f"The {record._meta.verbose_name} {record.name!r} was edited on the server, and its file differs"
                raise Conflict(f"{what}. Copy those edits into the file, or push with --force to drop them.")
            write()
            self.changes.append(f"{_named(record)}: updated")
        if not self.given.from_branch:
            self._remember(record, digest, state())
        return False

    def _remember(self, record: Any, digest: str, state: Any) -> None:
        PushedState.objects.update_or_create(
            pk=record.pk, defaults={"file_digest": digest, "server_digest": jsontext.digest(state)}
        )

    def _created(self, record: Any, digest: str, state: Any) -> None:
        self._remember(record, digest, state)
        self.changes.append(f"{_named(record)}: created")

    def judge(self, entry: dict[str, Any]) -> tuple[str, JudgeVersion]:
        (name, description, spec), digest = files.read_entry(entry), jsontext.digest(entry)
        judge = judges_of(self.project).filter(name=name).first()
        if judge is None:
            judge = files.put_judge(self.project, self.user, name, description, spec)
            self._created(judge, digest, judge.prod_id)
            return name, judge.current
        wanted = versioning.as_stored(spec)

        def says_the_same(version: JudgeVersion) -> bool:
            return (version.spec, version.provider) == wanted

        earlier = next(filter(says_the_same, judge.versions.select_related("provider").order_by("-pk")), None)

        def version() -> JudgeVersion:
            return earlier or versioning.save_version(judge, self.user, spec, note="Pushed from a file.", promote=False)

        def promote() -> None:
            versioning.promote_version(judge, version(), self.user)

        needs_copy = self._sync(judge, digest, lambda: judge.prod_id, lambda: says_the_same(judge.current), promote)
        return name, version() if needs_copy else judge.current

    def dataset(self, file: DatasetFile) -> DatasetVersion:
        digest, (schema, examples) = jsontext.digest(file), file.read()
        _give_ids(examples)
        dataset = datasets_of(self.project).filter(name=storable(file.name)).first()
        if dataset is None:
            dataset = editing.create_dataset(self.project, self.user, file.name, schema, examples)
            self._created(dataset, digest, dataset.current.number)
            return dataset.current

        def is_same() -> bool:
            stored, given = (
                {each.id: (each.fields, each.metadata) for each in side}
                for side in (editing.examples_of(dataset.current), examples)
            )
            return dataset.current.schema == schema and jsontext.canonical(stored) == jsontext.canonical(given)

        def overwrite() -> None:
            editing.overwrite_dataset(dataset, self.user, schema, examples)

        if not self._sync(dataset, digest, lambda: dataset.current.number, is_same, overwrite):
            return dataset.current
        name = f"{file.name[:160]} (branch {digest[:8]})"
        copy = (
            Dataset.objects.filter(project=self.project, name=name, description=digest)
            .exclude(current_version=None)
            .first()
        )
        return (
            copy or editing.create_dataset(self.project, self.user, name, schema, examples, digest, hidden=True)
        ).current

    def config(
        self, file: ConfigFile, datasets: dict[str, DatasetVersion], judges: dict[str, JudgeVersion]
    ) -> tuple[str, dict]:
        with named_in_body():
            dataset = find_dataset(self.project, file.dataset)
            choices = [configs.Choice(find_judge(self.project, name)) for name in file.judges]
        versions = [judges.get(each.judge.name, each.judge.current) for each in choices]
        gate, condition = checked_criteria(versions, file.gate, file.pass_condition)
        criteria: dict[str, Any] = {"gate": gate, "pass_condition": condition, "baseline_branch": file.baseline_branch}
        digest, wanted = jsontext.digest(file), [criteria, [(each.judge.pk, None) for each in choices]]
        config = configs_of(self.project).filter(name=storable(file.name)).first()
        if config is None:
            config = configs.create_config(dataset, self.user, file.name, choices, **criteria)
            self._created(config, digest, wanted)
        elif config.dataset_id != dataset.pk:
            raise Conflict(
                f"The test config {file.name!r} is for the dataset {config.dataset.name!r}. Give this one another name."
            )
        else:
            existing = config

            def state() -> list[Any]:
                stored = TestConfig.objects.get(pk=existing.pk)
                return [
                    {name: getattr(stored, name) for name in criteria},
                    list(stored.judges.values_list("judge", "pinned")),
                ]

            if not self._sync(
                config,
                digest,
                state,
                lambda: state() == wanted,
                lambda: configs.configure(existing, choices, **criteria),
            ):
                config = configs_of(self.project).get(pk=config.pk)
                versions = [each.pinned or judges.get(each.judge.name, each.version) for each in config.judges.all()]
                gate, condition = config.gate, config.pass_condition
        return str(config.pk), _stored(Plan(datasets.get(dataset.name, dataset.current), versions, gate, condition))


def _give_ids(examples: list[Example]) -> None:
    """An example with no id is known by its content, so that it is the same one in the next push."""
    times: dict[str, int] = {}
    for example in examples:
        if not example.id:
            digest = jsontext.digest(example.fields)[:16]
            times[digest] = times.get(digest, 0) + 1
            example.id = digest if times[digest] == 1 else f"{digest}-{times[digest]}"

"""Every route, as every kind of person. A new route fails these tests until a rule here covers it."""

import json
import re

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from tests.support.doors import Door
from tests.support.populated import populate

EVERYONE = {"anonymous", "outsider", "viewer", "annotator", "editor", "read-only key", "admin"}
SIGNED_IN = EVERYONE - {"anonymous"}
MEMBERS = SIGNED_IN - {"outsider"}
READERS = MEMBERS - {"annotator"}
EDITORS, LABELERS, ADMINS = {"editor", "admin"}, {"annotator", "editor", "admin"}, {"admin"}
KEY = {"read-only key"}

# Routes, then who may read them and who may write to them.
RULES = [
    ("healthz sign-in/ sign-out/ reset/*/*/ setup/*/ invite/*/ api/schema/ api/docs/", EVERYONE, EVERYONE),
    ("/ password/ projects/new/ api/projects/ v1/projects/resolve/", SIGNED_IN, SIGNED_IN),
    ("metrics", ADMINS | {"outsider"}, set()),
    ("otel/v1/traces otel/v1/offline-traces", set(), EDITORS),
    ("p/ p/labeling/ p/settings/", MEMBERS, MEMBERS),
    ("p/settings/members/ p/settings/audit/ p/settings/data/ p/settings/status/ api/erasures/", ADMINS, ADMINS),
    ("p/labeling/*/label/", LABELERS, LABELERS),
    (
        "p/jobs/*/ p/datasets/import/ p/datasets/import/*/ p/datasets/*/change/ p/datasets/*/examples/new/ "
        "p/datasets/*/examples/*/edit/ p/traces/upload/ p/traces/upload/*/ p/traces/collect/ p/traces/*/tags/ "
        "p/labeling/new/ p/labeling/*/manage/ p/labeling/*/adjudicate/ p/judges/*/label/ p/judges/*/import-labels/ "
        "p/configs/new/ p/configs/*/edit/ p/runs/new/ p/runs/estimate/ p/runs/*/act/ p/runs/*/rescore/ "
        "p/runs/*/label/ p/runs/*/spot-check/ p/judges/*/alignment/act/ p/judges/*/alignment/improve/",
        EDITORS,
        EDITORS,
    ),
    (
        "p/datasets/ p/datasets/*/ p/datasets/*/export/ p/datasets/*/quality/ p/datasets/*/versions/ "
        "p/datasets/*/diff/ p/datasets/*/schema/ p/datasets/*/examples/*/ p/traces/ p/traces/*/ p/traces/*/spans/*/ "
        "p/traces/*/conversation/ p/judges/ p/judges/*/ p/labeling/*/ p/labeling/*/items/*/ p/configs/ p/configs/*/ "
        "p/runs/ p/runs/*/ p/runs/*/summary/ p/runs/*/compare/ p/runs/*/export/ p/runs/*/scores/*/ "
        "p/judges/*/alignment/ p/judges/*/alignment/versions/ p/judges/*/alignment/models/",
        READERS,
        EDITORS,
    ),
    ("api/ api/labeling-sessions/", MEMBERS, EDITORS),
    ("api/labeling-sessions/*/next/", set(), LABELERS),
    # The item was leased by the editor, so the annotator cannot reach it.
    (
        "api/labeling-items/*/ api/labeling-items/*/labels/ api/labeling-items/*/skip/ api/labeling-items/*/ruling/",
        EDITORS | KEY,
        EDITORS,
    ),
    (
        "api/datasets/ api/datasets/*/ api/datasets/*/versions/ api/datasets/*/examples/ "
        "api/datasets/*/examples/remove/ api/datasets/*/import/ api/datasets/*/export/ api/datasets/*/restore/ "
        "api/datasets/*/schema/ api/datasets/*/diff/ api/datasets/*/quality/ api/traces/ api/traces/upload/ "
        "api/traces/collect/ api/traces/*/ api/traces/*/tags/ api/judge-file/ api/judges/ api/judges/*/ "
        "api/judges/*/versions/ api/judges/*/promote/ api/judges/*/labels/ api/judges/*/labels/import/ "
        "api/judges/*/agreement/ api/judges/*/alignment/ api/judges/*/improvements/ api/judges/*/studies/ "
        "api/judges/*/hard-cases/ api/studies/*/ api/jobs/*/ api/labeling-sessions/*/progress/ api/test-configs/ "
        "api/test-configs/*/ api/test-configs/*/estimate/ api/pushes/ api/runs/ api/runs/*/ api/runs/*/cancel/ "
        "api/runs/*/seal/ api/runs/*/resume/ api/runs/*/rescore/ api/runs/*/attempts/ api/runs/*/scores/*/ "
        "api/runs/*/gate/ api/runs/*/summary/ api/runs/*/comparison/ api/runs/*/cross-table/ api/runs/*/export/ "
        "api/runs/*/labeling-sessions/ api/runs/*/spot-check/ api/runs/*/corrected-rate/ "
        "v1/datasets v1/datasets/* v1/datasets/*/examples v1/datasets/*/versions v1/datasets/*/page v1/traces/*/tags "
        "v1/judges v1/judges/* v1/test-configs v1/test-configs/* v1/test-runs v1/test-runs/* v1/test-runs/*/items "
        "v1/test-runs/*/success v1/eval-queue/examples v1/eval-results/examples v1/experiments/*",
        READERS,
        EDITORS,
    ),
    ("v1/judges/*/lookup", set(), READERS),
]
ALLOWED = {route: rule for routes, *rule in RULES for route in routes.split()}
PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + str(each.pattern)
        yield from routes(each.url_patterns, path) if isinstance(each, URLResolver) else [(path, each.callback)]


def short(route):
    return PARAMETER.sub("*", re.sub(r"(projects/)?<str:project>/", "", route)) or "/"


OWN_ROUTES = [(route, view) for route, view in routes() if not route.startswith("admin/")]


@pytest.fixture
def ids(api, outsider_api, model):
    return populate(api, "ours"), populate(outsider_api, "THEIRS")


@pytest.fixture
def ask(people, ids):
    """Sends a request as someone, with bodies that name the other project's things, and undoes what it did."""
    keys = {name: Door(user, "").key for name, user in people.items()} | {
        "read-only key": Door(people["editor"], "", read_only=True).key
    }
    theirs = ids[1]
    named = {
        "dataset": theirs["dataset"],
        "judges": [theirs["judge"]],
        "config": theirs["config"],
        "baseline": theirs["run_id"],
    }

    def send(who, method, route, values, body=None):
        url, client = "/" + PARAMETER.sub(lambda match: str(values.get(match[1], "x")), route), Client()
        if route.startswith(("api/", "v1/", "otel/", "metrics")) and who != "anonymous":
            client = Client(headers={"Authorization": f"Bearer {keys[who]}", "X-Project-Id": "support"})
        with transaction.atomic():
            if who in people and not client.headers:
                client.force_login(people[who])
            if client.headers or method != "POST":
                response = client.generic(method, url, json.dumps(body or {}), "application/json")
            else:
                response = client.post(url, named)
            response.shown = b"".join(response.streaming_content).decode() if response.streaming else response.text
            transaction.set_rollback(True)
        return response

    return send


def is_refused(response):
    is_hidden = response.status_code == 404 and re.search("access to no project|have no item", response.shown)
    return (
        response.status_code in (401, 403) or bool(is_hidden) or response.get("Location", "").startswith("/sign-in/?")
    )


def methods_of(view):
    return (
        [each.upper() for each in ("get", "post", "put", "patch", "delete") if hasattr(view.cls, each)]
        if hasattr(view, "cls")
        else ["GET", "POST"]
    )


def test_every_route_has_a_rule():
    assert sorted({short(route) for route, _ in OWN_ROUTES} ^ ALLOWED.keys()) == []


def test_each_route_admits_exactly_those_that_its_rule_names(ask, ids):
    wrong = []
    for route, view in OWN_ROUTES:
        for method in methods_of(view):
            for who in EVERYONE - (set() if hasattr(view, "cls") else KEY):
                response = ask(who, method, route, ids[0])
                is_allowed = who in ALLOWED[short(route)][method != "GET"]
                if response.status_code != 405 and (is_refused(response) == is_allowed or "THEIRS" in response.shown):
                    wrong.append((who, method, route, response.status_code))
    assert wrong == []


def test_another_projects_ids_reach_nothing_in_a_path_or_a_body(ask, ids):
    (ours, theirs), wrong = ids, []
    for route, view in OWN_ROUTES:
        for name in set(PARAMETER.findall(route)) & ours.keys() - {"span_id"}:
            for method in methods_of(view):
                response = ask("admin", method, route, ours | {name: theirs[name]})
                if response.status_code < 400 or "THEIRS" in response.shown:
                    wrong.append((method, route, name))
    on_dataset = {"dataset": theirs["dataset"]}
    bodies = [
        ("test-configs/", {"name": "x", "dataset": ours["dataset"], "judges": [theirs["judge"]]}),
        ("test-configs/", {"name": "x", "judges": [ours["judge"]], **on_dataset}),
        ("runs/", {"test_config": theirs["config"]}),
        ("runs/", {"test_config": ours["config"], "id": theirs["run_id"]}),
        ("runs/<run_id>/rescore/", {"judges": [theirs["judge"]]}),
        ("labeling-sessions/", {"judges": [ours["judge"]], **on_dataset}),
        ("judges/<judge>/labels/import/", {"column": "human", **on_dataset}),
        *((f"judges/<judge>/{each}/", on_dataset) for each in ("alignment", "improvements", "hard-cases")),
        ("traces/collect/", {"dataset": "new", "trace_ids": [theirs["trace_id"]]}),
        ("erasures/", {"trace_id": theirs["trace_id"]}),
        (f"runs/<run_id>/gate/?baseline={theirs['run_id']}", None),
        (f"judges/<judge>/alignment/?run={theirs['run_id']}", None),
    ]
    wrong += [
        path
        for path, body in bodies
        if ask("admin", "POST" if body else "GET", f"api/projects/support/{path}", ours, body).status_code < 400
    ]
    assert wrong == []


def test_the_admin_shows_nothing_of_another_project_and_nothing_to_those_who_cannot_edit(ask, ids):
    theirs, wrong = ids[1], []
    objects = {
        "dataset": "dataset",
        "judge": "judge",
        "testconfig": "config",
        "run": "run_id",
        "score": "score_id",
        "session": "session_id",
    }
    for route in [route for route, _ in routes() if route.startswith("admin/") and "(?P" not in route]:
        values = theirs | {
            "object_id": theirs.get(objects.get([*route.split("/"), ""][2]), 1),
            "content_type_id": 1,
            "id": 1,
        }
        for who in ("anonymous", "viewer", "annotator", "editor", "admin"):
            for method in ("GET", "POST"):
                response = ask(who, method, route, values)
                if "THEIRS" in response.shown or (who not in EDITORS and response.status_code == 200):
                    wrong.append((who, method, route))
    assert wrong == []

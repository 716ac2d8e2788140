import os
from urllib.parse import urlsplit

import pytest
from django.conf import settings
from django.db import connection
from django.test import Client
from hypothesis import settings as hypothesis_settings

from judgeval_site.projects.models import Member, Project, Role, User
from tests.support.browser import chromium
from tests.support.doors import Api, Door
from tests.support.fake_model import FakeModel
from tests.support.server import Server

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis_settings.load_profile("seeded")


@pytest.fixture
def project(db):
    return Project.objects.create(name="support")


@pytest.fixture
def people(project):
    """One member of `project` for each role, and an outsider who is admin of the project `elsewhere`."""
    cast = {name: User.objects.create_user(name) for name in [*Role.values, "outsider"]}
    Member.objects.bulk_create(Member(project=project, user=cast[role], role=role) for role in Role.values)
    Member.objects.create(project=Project.objects.create(name="elsewhere"), user=cast["outsider"], role=Role.ADMIN)
    return cast


@pytest.fixture
def api(project, people):
    return Api(people["editor"], project)


@pytest.fixture
def outsider_api(people):
    return Api(people["outsider"], Project.objects.get(name="elsewhere"))


@pytest.fixture
def sdk(project, people):
    return Door(people["editor"], f"/v1/projects/{project.pk}/")


@pytest.fixture
def signed_in(people):
    """Gives a client for the pages, signed in as the person with this role."""

    def client_of(role):
        client = Client()
        client.force_login(people[role])
        return client

    return client_of


@pytest.fixture
def model(monkeypatch):
    fake = FakeModel()
    for name, value in fake.environment.items():
        monkeypatch.setenv(name, value)
    yield fake
    fake.stop()


@pytest.fixture
def new_server(transactional_db, tmp_path):
    """Gives real servers, not yet started, on the test's own database."""
    name, servers = connection.settings_dict["NAME"], []
    postgres = urlsplit(os.environ["DATABASE_URL"])
    url = postgres._replace(path=f"/{name}").geturl() if postgres.scheme else f"sqlite:///{name}"

    def make(**environment):
        (folder := tmp_path / f"server-{len(servers)}").mkdir()
        servers.append(Server(folder, {"DATABASE_URL": url, **environment}))
        return servers[-1]

    yield make
    for server in servers:
        server.stop()
        assert "Traceback" not in (log := server.log.read_text() if server.process else ""), log


@pytest.fixture
def server(new_server, model):
    return new_server().start()


@pytest.fixture
def browser(monkeypatch):
    # Playwright's synchronous API keeps an event loop in this thread, which Django would take for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_page(server, signed_in, browser):
    """Gives a browser page on `server`, signed in with this role. A script error or a blocked script fails the test."""
    faults = []

    def page_of(role, **context_options):
        context = browser.new_context(base_url=server.url, **context_options)
        cookie = signed_in(role).cookies[settings.SESSION_COOKIE_NAME]
        context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": server.url}])
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        return page

    yield page_of
    assert not faults

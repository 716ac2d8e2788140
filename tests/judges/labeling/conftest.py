import pytest

from judgeval_site.projects.models import Member, User
from tests.support.doors import Api
from tests.support.samples import ASKS_A_MODEL


class Annotator(Api):
    def next(self, session):
        return self.post(f"labeling-sessions/{session['id']}/next/")["item"]

    def label(self, item, value, status=201, **more):
        return self.post(f"labeling-items/{item['id']}/labels/", {"judge": "Right", "value": value, **more}, status)

    def label_all(self, session, value_for=lambda item: True):
        items = []
        while item := self.next(session):
            self.label(item, value_for(item))
            items.append(item)
        return items


@pytest.fixture
def annotator(project):
    def named(name):
        user = User.objects.create_user(name)
        Member.objects.create(project=project, user=user, role="annotator")
        door = Annotator(user, project)
        door.client.force_login(user)
        return door

    return named


@pytest.fixture
def new_session(api):
    def start(count, **options):
        rows = [
            {"_id": n, "answer": f"answer {n}", "verdict": "No", "verdict_reason": "SECRET reason"}
            for n in range(count)
        ]
        api.config(rows, ASKS_A_MODEL | {"name": "Right"}, name="d")
        return api.post("labeling-sessions/", {"dataset": "d", "judges": ["Right"], **options})

    return start

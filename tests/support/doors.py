"""Clients for the doors that programs use, called in process."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from judgeval_site.projects.keys import issue_key
from runs.scoring import tasks


class Door:
    """Each call checks the status, which is any success unless `status` is given, and returns the JSON."""

    def __init__(self, user, prefix, project=None, read_only=False):
        self.key = issue_key(user, "test", project, read_only)[1]
        self.client = Client(headers={"Authorization": f"Bearer {self.key}"})
        self.prefix = prefix

    def send(self, method, path, body=None):
        url = path if path.startswith(("/", "http")) else self.prefix + path
        data = "" if body is None else body if isinstance(body, bytes) else json.dumps(body)
        return self.client.generic(method, url, data, "application/json")

    def call(self, method, path, body=None, status=None):
        response = self.send(method, path, body)
        assert response.status_code == status if status else response.status_code < 300, response.content
        return response.json() if response.content else None

    def get(self, path, status=None):
        return self.call("GET", path, None, status)

    def post(self, path, body=None, status=None):
        return self.call("POST", path, body, status)

    def patch(self, path, body, status=None):
        return self.call("PATCH", path, body, status)

    def delete(self, path, status=None):
        return self.call("DELETE", path, None, status)


class Api(Door):
    """Our REST API, with shortcuts for what most tests set up."""

    def __init__(self, user, project, **key_options):
        super().__init__(user, f"/api/projects/{project.name}/", **key_options)

    def all(self, path):
        page = self.get(path)
        return page["results"] + (self.all(page["next"]) if page["next"] else [])

    def config(self, examples, *judges, name="config", schema=None, **options):
        """A dataset and a config of this name. Each judge is a REST body, named by its place if it has no name."""
        self.post("datasets/", {"name": name, "examples": examples, "schema": schema})
        names = [self.post("judges/", {"name": f"{name} {n}", **body})["name"] for n, body in enumerate(judges, 1)]
        return self.post("test-configs/", {"name": name, "dataset": name, "judges": names, **options})

    def start(self, config="config", **options):
        return self.post("runs/", {"test_config": config, **options}, 201)

    def run(self, config="config", **options):
        """Starts a run, lets a worker score it, and returns it as it then stands."""
        return self.finish(self.start(config, **options))

    def finish(self, run):
        tasks.score()
        return self.get(f"runs/{run['id']}/")

    def upload(self, path, content, file_name, status=None, **options):
        file = SimpleUploadedFile(file_name, content.encode() if isinstance(content, str) else content)
        response = self.client.post(self.prefix + path, {"file": file, **options})
        assert response.status_code == status if status else response.status_code < 300, response.content
        return response.json()

    def download(self, path):
        return b"".join(self.send("GET", path).streaming_content)

    def rows(self, dataset):
        return [each["fields"] for each in self.all(f"datasets/{dataset}/examples/?limit=1000")]

    def attempts(self, run):
        return self.all(f"runs/{run['id']}/attempts/")

    def scores(self, run):
        return [score for attempt in self.attempts(run) for score in attempt["scores"]]

    def score_detail(self, run, score):
        return self.get(f"runs/{run['id']}/scores/{score['id']}/")

    def send_spans(self, *spans, status=200):
        body = {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}
        project = self.prefix.split("/")[3]
        response = self.client.post("/otel/v1/traces", body, "application/json", headers={"X-Project-Id": project})
        assert response.status_code == status, response.content
        return response.json()

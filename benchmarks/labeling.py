"""A team labeling while a large run is scored, and a large report card: python -m benchmarks.labeling"""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.harness import (
    API,
    PROJECT,
    Report,
    finished_run,
    fresh_server,
    p95,
    seconds_for,
    session_cookie,
    support_rows,
)
from benchmarks.judging import RULES, create_config, page_seconds
from tests.support.server import Server

PEOPLE, LABELS_EACH, SECONDS_A_LABEL = 50, 12, 2
SIGN_IN = """
from django.test import Client
from judgeval_site.projects.models import Member, Project, User
for number in range({}):
    client, user = Client(), User.objects.create(username=f"person-{{number}}")
    Member.objects.create(project=Project.objects.get(), user=user, role="annotator")
    client.force_login(user)
    print(client.cookies.output(attrs=[], header="").strip())
"""


def label(server: Server, path: str, version: str, cookie: str) -> list[float]:
    """The requests that the labeling screen makes. Each saves an answer and brings an item."""
    token, durations = "x" * 32, []
    headers = {"Cookie": f"{cookie}; csrftoken={token}", "X-CSRFToken": token}

    def post(**wish: object) -> int:
        status, reply = server.request("POST", path, json.dumps(wish | {"lease": True}).encode(), headers)
        assert status == 200, reply
        return json.loads(reply)["item"]["id"]

    time.sleep(random.uniform(0, SECONDS_A_LABEL))
    item = post()
    for _ in range(LABELS_EACH):
        time.sleep(random.uniform(0.5, 1.5) * SECONDS_A_LABEL)
        started = time.perf_counter()
        item = post(save=item, answer={"values": {version: True}})
        durations.append(time.perf_counter() - started)
    return durations


def main() -> None:
    report = Report()
    with fresh_server() as server, ThreadPoolExecutor(PEOPLE) as pool:
        create_config(server, "large", 100_000, RULES)
        session = server.json(
            "POST", f"{API}labeling-sessions/", {"dataset": "large", "judges": ["large 0"], "overlap": 2}
        )
        cookies = server.command("shell", "-v0", "-c", SIGN_IN.format(PEOPLE)).splitlines()
        run = server.json("POST", f"{API}runs/", {"test_config": "large", "repetitions": 5})
        path = f"/p/{PROJECT}/labeling/{session['id']}/label/"
        durations = [each for own in pool.map(lambda cookie: label(server, path, "1", cookie), cookies) for each in own]
        assert server.json("POST", f"{API}runs/{run['id']}/cancel/")["counts"]["scored"]
        labels = server.json("GET", f"{API}judges/large%200/labels/?dataset=large&history=true&limit=1000")["results"]
        assert len(labels) == len({(each["example_id"], each["annotator"]) for each in labels}) == PEOPLE * LABELS_EACH
        report.add(f"Save and next, {PEOPLE} people, beside a large run", 1000 * p95(durations), "ms p95", at_most=100)

    with fresh_server() as server:
        rows = [row | {"human": random.random() < 0.5} for row in support_rows(100_000)]
        server.json("POST", f"{API}datasets/", {"name": "d", "examples": rows})
        server.json("POST", f"{API}judges/", {"name": "j", **RULES[0]})
        body = {"dataset": "d", "column": "human"}
        report.add(
            "Import 100,000 labels",
            seconds_for(lambda: server.json("POST", f"{API}judges/j/labels/import/", body)),
            "s",
        )
        run = finished_run(server, server.json("POST", f"{API}judges/j/alignment/", {"dataset": "d"}))
        cookie = session_cookie(server)
        time.sleep(5)  # a worker is preparing the card
        report.add(
            "Their card's page, first view",
            page_seconds(server, f"/p/{PROJECT}/judges/j/alignment/", cookie),
            "s",
            at_most=1,
        )
        server.json(
            "POST",
            f"{API}judges/j/labels/",
            {
                "dataset": "d",
                "example_id": server.json("GET", f"{API}datasets/d/examples/?limit=1")["results"][0]["id"],
                "value": True,
            },
        )
        report.add(
            "The card worked out anew, after a label",
            seconds_for(lambda: server.json("GET", f"{API}judges/j/alignment/?run={run['id']}")),
            "s",
            at_most=1,
        )
    report.exit()


if __name__ == "__main__":
    main()

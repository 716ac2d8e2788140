"""Each feature through each interface, at a usual size and at ten times it: python -m benchmarks.growth"""

import json
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from benchmarks.harness import (
    API,
    PROJECT,
    Report,
    client_environment,
    finished_run,
    fresh_server,
    prose,
    seconds_for,
    session_cookie,
    upload,
)
from tests.support.samples import span, trace_id
from tests.support.sdks import python_command, run_with_sdk
from tests.support.server import Server

FACTOR = 10
# Below this, a ratio shows only noise.
FLOOR_SECONDS = 0.05
PAGES = """
runs/ runs/{run}/ runs/{run}/summary/ runs/{run}/compare/?baseline={first} runs/{run}/scores/{score}/ configs/c/
datasets/d/ datasets/d/quality/ datasets/d/schema/ datasets/d/diff/?from=1&to=2 traces/ traces/{trace}/ judges/
judges/j0/alignment/ labeling/{session}/ labeling/{session}/adjudicate/ settings/audit/
"""
ADMIN_PAGES = "judges/judge/ judges/judge/{judge}/change/ labeling/label/ runs/run/ runs/score/ traces/span/"
ROUTES = """
datasets/d/examples/ datasets/d/export/?as=csv traces/{trace}/ runs/{run}/attempts/ runs/{run}/export/?as=csv
runs/{run}/gate/?baseline={first} judges/j0/labels/?dataset=d test-configs/c/estimate/
"""
OFFICIAL = (
    f"from judgeval import Judgeval\nassert Judgeval(project_name='{PROJECT}').offline_tests.run(test_config='c')"
)


class Size(NamedTuple):
    rows: int = 200
    length: int = 1000  # of an answer
    columns: int = 20
    depth: int = 20  # of a trace, in spans
    judges: int = 5
    runs: int = 10


def send_traces(server: Server, size: Size) -> None:
    for trace in range(1, size.rows + 1):
        spans = [
            span(
                trace,
                n,
                n - 1 or None,
                f"step {n}",
                start=n,
                end=2 * size.depth - n,
                span_kind="tool",
                input="ask",
                output=f"reply {n}",
            )
            for n in range(1, size.depth + 1)
        ]
        server.json("POST", "/otel/v1/traces", {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})


def dataset_file(size: Size, seed: int) -> bytes:
    rng = random.Random(seed)
    rows = (
        {"id": n, "answer": prose(rng, size.length), "human": rng.random() < 0.5, "trace": trace_id(n)}
        | {f"column {place}": rng.randrange(1000) for place in range(size.columns)}
        for n in range(1, size.rows + 1)
    )
    return "\n".join(map(json.dumps, rows)).encode()


def features(server: Server, size: Size) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each is to be done before the next is asked for."""

    def post(path: str, **body: object) -> dict:
        return server.json("POST", API + path, body)

    def get(path: str, headers: object = ()) -> None:
        status, body = server.request("GET", path, headers=headers)
        assert status == 200, (path, status, body[:300])

    def run(**options: object) -> None:
        finished_run(server, post("runs/", test_config="c", reuse=False, **options))

    yield "REST: send traces", lambda: send_traces(server, size)
    first, second = dataset_file(size, 1), dataset_file(size, 2)
    yield "REST: import", lambda: upload(server, "datasets/", first, "d.jsonl", name="d", id_column="id")
    (server.folder / "d.jsonl").write_bytes(second)
    yield (
        "Command: importfile",
        lambda: server.command("importfile", "d.jsonl", "--project", PROJECT, "--id-column", "id"),
    )
    rule = {"type": "contains", "text": "{{answer}} {{trace.output}}", "expected": "refund order the"}
    judges = [post("judges/", name=f"j{n}", rule=rule)["id"] for n in range(size.judges)]
    post("test-configs/", name="c", dataset="d", judges=judges, gate={"min_pass_rate": 0})
    yield "REST: small runs", lambda: [run(sample=3) for _ in range(size.runs)]
    yield "REST: two runs", lambda: (run(), run())
    latest, earlier = server.json("GET", f"{API}runs/?limit=2")["results"]
    yield "REST: import labels", lambda: post("judges/j0/labels/import/", dataset="d", column="human")
    yield "REST: align", lambda: finished_run(server, post("judges/j0/alignment/", dataset="d"))
    yield "REST: start a session", lambda: post("labeling-sessions/", dataset="d", judges=judges[:1])
    session = server.json("GET", f"{API}labeling-sessions/")["results"][0]["id"]
    yield "REST: next item", lambda: post(f"labeling-sessions/{session}/next/")
    score = server.json("GET", f"{API}runs/{latest['id']}/attempts/?limit=1")["results"][0]["scores"][0]["id"]
    ids = {
        "run": latest["id"],
        "first": earlier["id"],
        "score": score,
        "session": session,
        "judge": judges[0],
        "trace": trace_id(1),
    }
    cookie = session_cookie(server)
    for door, prefix, paths in (
        ("Page", f"/p/{PROJECT}/", PAGES),
        ("Admin", "/admin/", ADMIN_PAGES),
        ("REST", API, ROUTES),
    ):
        for path in paths.split():
            yield f"{door}: {path.partition('?')[0]}", lambda: get(prefix + path.format(**ids), cookie)
    python_command("", server.folder)  # installs the SDK before it is timed
    yield "Official SDK: a run", lambda: run_with_sdk("python", OFFICIAL, server, server.key)
    settings = client_environment(server)
    command = [sys.executable, "-m", "judgeval_site_client", "run", "c", "json:dumps"]
    yield "Client: a run", lambda: subprocess.run(command, env=settings, check=True, capture_output=True)
    yield "Command: backup", lambda: server.command("backup", "backup.gz")


def timings(size: Size) -> dict[str, float]:
    with fresh_server() as server:
        return {name: seconds_for(action) for name, action in features(server, size)}


def main() -> None:
    report, usual = Report(), timings(Size())
    larger = {name: timings(Size(**{name: FACTOR * value})) for name, value in Size()._asdict().items()}
    print(f"{'First view or call, in ms':<42}", *(f"{each:>8}" for each in ["usual", *larger]))
    for name in usual:
        print(f"{name:<42}", *(f"{1000 * each[name]:>8,.0f}" for each in [usual, *larger.values()]))
    for dimension, times in larger.items():
        growth, name = max((times[name] / max(FLOOR_SECONDS, usual[name]), name) for name in usual)
        report.add(f"{FACTOR} times the {dimension}: {name}", growth, "times", at_most=1.25 * FACTOR)
    report.exit()


if __name__ == "__main__":
    main()

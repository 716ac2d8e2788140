"""A fault drill: python -m benchmarks.faults, or .ci/with-postgres python -m benchmarks.faults

Scores, labels and spans flow while random processes are killed and the model misbehaves.
"""

import http.client
import json
import os
import random
import signal
import subprocess
import threading
import time
from collections import Counter
from contextlib import suppress
from itertools import count

from benchmarks.harness import API, Report, fresh_server
from tests.support.fake_model import Answer, Call, FakeModel, verdict
from tests.support.samples import span
from tests.support.server import Server, descendants, is_running, wait_until

SCORES, KILLS, CONCURRENCY = 20_000, 30, 50
# In flight, and answered since the last write. A worker writes every tenth of a second, and a call takes as long.
LOST_AT_A_KILL = 3 * CONCURRENCY


def send(server: Server, path: str, body: object = None) -> object:
    """The reply if it was acknowledged."""
    data = None if body is None else json.dumps(body).encode()
    with suppress(OSError, http.client.HTTPException):
        status, reply = server.request(
            "GET" if body is None else "POST", path, data, {"Content-Type": "application/json"}
        )
        return json.loads(reply) if status < 300 else None
    return None


def keep_writing(server: Server, acknowledged: dict[str, set[int]], done: threading.Event) -> None:
    for number in count(1):
        if (
            send(server, "/otel/v1/traces", {"resourceSpans": [{"scopeSpans": [{"spans": [span(number)]}]}]})
            is not None
        ):
            acknowledged["spans"].add(number)
        if send(server, f"{API}judges/j/labels/", {"dataset": "d", "example_id": str(number), "value": True}):
            acknowledged["labels"].add(number)
        if done.wait(0.05):
            return


def kill_something(server: Server, chance: random.Random) -> None:
    victim = chance.choice([server.process.pid, *(children := descendants(server.process.pid))])
    with suppress(ProcessLookupError):
        os.kill(victim, signal.SIGKILL)
    if victim == server.process.pid:
        server.process.wait()
        wait_until(lambda: not any(map(is_running, children)))
        server.start()


def listed(server: Server, path: str) -> list[dict]:
    page = server.json("GET", path)
    return page["results"] + (listed(server, page["next"].removeprefix(server.url)) if page["next"] else [])


def main() -> None:
    report, model, chance, answered = Report(), FakeModel(), random.Random(1), Counter[str]()

    def misbehave(call: Call) -> Answer:
        faults = [
            Answer("Slow down", 429, headers={"Retry-After": "0.2"}),
            Answer("Overloaded", 529),
            verdict(True, delay=60),
        ]
        if (roll := chance.randrange(3000)) < len(faults):
            return faults[roll]
        answered[call.prompt] += 1
        return Answer("garbage", delay=0.1) if roll > 2970 else verdict(True, delay=0.1)

    model.script = misbehave
    acknowledged, done = {"spans": set(), "labels": set()}, threading.Event()
    with fresh_server(
        **model.environment, JUDGEVAL_MODEL_CONCURRENCY=str(CONCURRENCY), JUDGEVAL_MODEL_TIMEOUT="3"
    ) as server:
        server.json(
            "POST", f"{API}datasets/", {"name": "d", "examples": [{"_id": n, "n": n} for n in range(1, SCORES + 1)]}
        )
        server.json("POST", f"{API}judges/", {"name": "j", "prompt": "Is {{n}} right?"})
        server.json("POST", f"{API}test-configs/", {"name": "c", "dataset": "d", "judges": ["j"]})
        path, started = f"{API}runs/{server.json('POST', f'{API}runs/', {'test_config': 'c'})['id']}/", time.monotonic()
        (writer := threading.Thread(target=keep_writing, args=[server, acknowledged, done])).start()
        for number in range(KILLS):
            time.sleep(chance.uniform(1, 3))
            kill_something(server, chance)
            if number == KILLS // 2 and (restart := os.environ.get("TEST_DATABASE_RESTART")):
                subprocess.run(restart, shell=True, check=True, stdout=subprocess.DEVNULL)
        report.add("Scores still pending at the last kill", wait_until(lambda: send(server, path))["counts"]["pending"])
        run = wait_until(lambda: (found := send(server, path)) and found["finished_at"] and found, seconds=600)
        done.set()
        writer.join()
        states = Counter(each["scores"][0]["state"] for each in listed(server, f"{path}attempts/?limit=1000"))
        assert (
            run["status"] == "completed"
            and states == Counter({key: run["counts"][key] for key in ("scored", "error")})
            and states.total() == SCORES
        )
        stored = {
            "spans": Counter(
                {int(each["trace_id"], 16): each["span_count"] for each in listed(server, f"{API}traces/?limit=1000")}
            ),
            "labels": Counter(
                int(each["example_id"])
                for each in listed(server, f"{API}judges/j/labels/?dataset=d&history=true&limit=1000")
            ),
        }
        report.add(
            f"{SCORES:,} scores under {KILLS} kills ({states['error']} garbage replies as errors)",
            time.monotonic() - started,
            "s",
        )
        for kind, numbers in acknowledged.items():
            report.add(
                f"Of {len(numbers):,} acknowledged {kind}, not there exactly once",
                sum(stored[kind][n] != 1 for n in numbers),
                at_most=0,
            )
        report.add("Repeated model calls", answered.total() - len(answered), at_most=(KILLS + 1) * LOST_AT_A_KILL)
    report.exit()


if __name__ == "__main__":
    main()

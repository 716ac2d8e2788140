"""Judgments a second through REST, from creating a run to its last stored score: python -m benchmarks.scoring"""

import statistics
import time
import zlib

from benchmarks.harness import API, Report, finished_run, fresh_server, peer_figures, support_rows
from tests.support.fake_model import FakeModel, verdict
from tests.support.server import Server

ROWS = 1000
ROUNDS = 3
QUESTIONS = ["Is the answer helpful to the customer?", "Does the answer agree with the reference?"]
MATERIAL = "Question: {{question}}\nAnswer: {{answer}}\nReference: {{reference}}"
MODELS = {"openai": "openai/gpt-4o-mini", "anthropic": "anthropic/claude-haiku-5-5"}
REASON = "The answer addresses the question, and nothing in it contradicts the reference."


def create_config(server: Server, name: str, rows: int, model: str) -> None:
    server.json("POST", f"{API}datasets/", {"name": name, "examples": support_rows(rows)})
    judges = [f"{name} {number}" for number in range(len(QUESTIONS))]
    for judge, question in zip(judges, QUESTIONS, strict=True):
        server.json("POST", f"{API}judges/", {"name": judge, "prompt": f"{question}\n{MATERIAL}", "model": model})
    server.json("POST", f"{API}test-configs/", {"name": name, "dataset": name, "judges": judges})


def timed_run(server: Server, model: FakeModel, config: str, latency: float) -> float:
    model.script = lambda call: verdict(zlib.crc32(call.prompt.encode()) % 4 != 0, REASON, delay=latency)
    model.calls.clear()
    started = time.perf_counter()
    run = finished_run(server, server.json("POST", f"{API}runs/", {"test_config": config, "reuse": False}))
    seconds = time.perf_counter() - started
    assert run["counts"]["scored"] == run["counts"]["total"] == len(model.calls), run
    return seconds


def main() -> None:
    report, model = Report(), FakeModel()
    peer = peer_figures("promptfoo", "A0,A500")
    judgments = ROWS * len(QUESTIONS)
    if peer:
        report.add("promptfoo, no latency", peer["A0"]["per_s"], "/s")
        report.add("promptfoo, 500 ms, concurrency 100", peer["A500"]["wall_s"], "s")
    with fresh_server(**model.environment, JUDGEVAL_MODEL_CONCURRENCY="100") as server:
        for protocol, name in MODELS.items():
            create_config(server, protocol, ROWS, name)
            rate = judgments / statistics.median(timed_run(server, model, protocol, 0) for _ in range(ROUNDS))
            report.add(f"{protocol}, no latency, median of {ROUNDS}", rate, "/s")
            if peer:
                report.add("  times promptfoo's rate", rate / peer["A0"]["per_s"], at_least=4)
            seconds = timed_run(server, model, protocol, 0.5)
            report.add(f"{protocol}, 500 ms, concurrency 100", seconds, "s")
            report.add("  times the ideal", seconds / (judgments / 100 * 0.5), at_most=1.1)
        report.add("Most calls in flight", model.peak, at_most=100)
    with fresh_server(**model.environment, JUDGEVAL_MODEL_CONCURRENCY="500") as server:
        create_config(server, "wide", 5 * ROWS, MODELS["anthropic"])
        report.add("anthropic, 500 ms, concurrency 500", seconds := timed_run(server, model, "wide", 0.5), "s")
        report.add("  times the ideal", seconds / (5 * judgments / 500 * 0.5), at_most=1.3)
    report.exit()


if __name__ == "__main__":
    main()

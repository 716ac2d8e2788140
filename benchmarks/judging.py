"""Judges that need no model, large runs, and the server at rest: python -m benchmarks.judging [--no-peers] [--large]"""

import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait

from benchmarks.harness import (
    API,
    PROJECT,
    Report,
    finished_run,
    fresh_server,
    memory_growth_mb,
    memory_mb,
    p95,
    peer_figures,
    seconds_for,
    session_cookie,
    support_rows,
)
from tests.support.server import Server

RULES = [
    {"rule": {"type": "contains", "text": "{{answer}}", "expected": f"refund {word}"}} for word in ("order", "seat")
]
CODE = [
    {"code": f"def judge(example, trace):\n    return example['answer'].count('{word}') > 4"} for word in ("the", "of")
]


def create_config(server: Server, name: str, rows: int, judges: list[dict]) -> None:
    server.json(
        "POST",
        f"{API}datasets/",
        {"name": name, "examples": [row | {"_metadata": {"topic": row["category"]}} for row in support_rows(rows)]},
    )
    names = [
        server.json("POST", f"{API}judges/", {"name": f"{name} {n}", **judge})["name"] for n, judge in enumerate(judges)
    ]
    server.json(
        "POST", f"{API}test-configs/", {"name": name, "dataset": name, "judges": names, "gate": {"min_pass_rate": 0.1}}
    )


def run(server: Server, config: str, **options: object) -> dict:
    done = finished_run(server, server.json("POST", f"{API}runs/", {"test_config": config, **options}))
    assert done["counts"]["scored"] == done["counts"]["total"], done
    return done


def page_seconds(server: Server, path: str, cookie: dict[str, str]) -> float:
    started = time.perf_counter()
    assert server.request("GET", path, headers=cookie)[0] == 200
    return time.perf_counter() - started


def restart_seconds(server: Server) -> float:
    server.stop()
    return seconds_for(lambda: server.start().request("GET", "/sign-in/"))


def usual(report: Report) -> None:
    restarts = [
        (figures["first_page_s"], peer)
        for peer in ("Phoenix", "MLflow")
        for test, figures in peer_figures(peer.lower(), "D").items()
        if test.startswith("D restart")
    ]
    with fresh_server() as server:
        seconds = statistics.median(restart_seconds(server) for _ in range(3))
        report.add("Restart to the first page, median of 3", seconds, "s")
        for theirs, peer in sorted(restarts)[:1]:
            report.add(f"  times as fast as {peer} ({theirs} s)", theirs / seconds, at_least=2)
        time.sleep(3)
        report.add("Idle memory (PSS)", memory_mb(server), "MB", at_most=300)
        for name, rows, judges, target in (("rule", 100_000, RULES, 10_000), ("code", 10_000, CODE, 3000)):
            create_config(server, name, rows, judges)
            report.add(
                f"{2 * rows:,} scores by {name} judges",
                2 * rows / seconds_for(lambda: run(server, name)),
                "/s",
                at_least=target,
            )
        first, second = server.json("GET", f"{API}runs/?test_config=rule")["results"][0], run(server, "rule")
        cookie, page = session_cookie(server), f"/p/{PROJECT}/runs/{second['id']}/"
        time.sleep(5)  # a worker is preparing the summary
        for title, path in (
            ("Run page", ""),
            ("Summary", "summary/"),
            ("Comparison", f"compare/?baseline={first['id']}"),
        ):
            report.add(
                f"{title} of 100,000 attempts, first view", page_seconds(server, page + path, cookie), "s", at_most=1
            )
            report.add("  again", page_seconds(server, page + path, cookie), "s")
        create_config(server, "small", 3, RULES)
        report.add(
            "A run of three rows, median of 20",
            statistics.median(seconds_for(lambda: run(server, "small")) for _ in range(20)),
            "s",
        )


def large(report: Report) -> None:
    with fresh_server() as server, ThreadPoolExecutor() as pool:
        create_config(server, "large", 100_000, RULES)
        create_config(server, "small", 3, RULES)
        cookie, started, pages, small_runs = session_cookie(server), time.perf_counter(), [], []
        run(server, "small")
        scoring = pool.submit(memory_growth_mb, server, lambda: run(server, "large", repetitions=5))
        while not wait([scoring], 1).done:
            small_runs.append(seconds_for(lambda: run(server, "small")))
            listed = server.json("GET", f"{API}runs/?test_config=large")["results"]
            paths = ["runs/", "datasets/large/", *(f"runs/{each['id']}/" for each in listed)]
            pages += [page_seconds(server, f"/p/{PROJECT}/{path}", cookie) for path in paths]
        report.add(f"1,000,000 scores ({time.perf_counter() - started:.0f} s), memory grows", scoring.result(), "MB")
        report.add("  pages meanwhile", 1000 * p95(pages), "ms p95", at_most=150)
        report.add("  a three-row run meanwhile", p95(small_runs), "s p95", at_most=2)
        report.add("  the slowest of those", max(small_runs), "s")


if __name__ == "__main__":
    report = Report()
    (large if "--large" in sys.argv else usual)(report)
    report.exit()

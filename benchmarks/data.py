"""Datasets and traces, in and out: python -m benchmarks.data [--no-peers] [--large]"""

import json
import random
import statistics
import sys
import time
from collections.abc import Iterator

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.harness import (
    API,
    PROJECT,
    Report,
    fresh_server,
    memory_growth_mb,
    page_p95_ms,
    peer_figures,
    prose,
    seconds_for,
    session_cookie,
    support_rows,
    upload,
)
from tests.support.server import Server

ROWS, SPANS, ROUNDS = 10_000, 20_000, 3


def span_batches(count: int, seed: int, priced: bool = False) -> Iterator[bytes]:
    """Spans of 1 KB, 10 a trace and 500 a request, as the peers are sent. `priced` adds usage and feedback."""
    rng, now = random.Random(seed), time.time_ns()
    texts = [prose(rng, 420) for _ in range(1000)]
    for batch in range(count // 500):
        request = ExportTraceServiceRequest()
        spans = request.resource_spans.add().scope_spans.add().spans
        for number in range(batch * 50, batch * 50 + 50):
            trace_id, root_id, start = rng.randbytes(16), rng.randbytes(8), now - number * 10**9
            for place in [*range(1, 10), 0]:
                kind = "AGENT" if not place else "LLM" if place % 2 else "TOOL"
                span = spans.add(trace_id=trace_id, name=f"{kind.lower()}_{place}", start_time_unix_nano=start + place)
                span.span_id, span.parent_span_id = (rng.randbytes(8), root_id) if place else (root_id, b"")
                span.end_time_unix_nano = start + rng.randrange(10**8, 10**10)
                said = {f"{side}.value": f"{number} {rng.choice(texts)}" for side in ("input", "output")}
                if priced and place == 1:
                    said |= {"llm.model_name": "gpt-4o-mini", "llm.token_count.prompt": str(rng.randrange(9000))}
                    said |= {"feedback": rng.choice(["good", "bad"]), "session.id": str(number // 5)}
                for key, value in (said | {"openinference.span.kind": kind}).items():
                    span.attributes.add(key=key).value.string_value = value
        yield request.SerializeToString()


def send(server: Server, batches: Iterator[bytes] | list[bytes]) -> None:
    for batch in batches:
        assert server.request("POST", "/otel/v1/traces", batch, {"Content-Type": "application/x-protobuf"})[0] == 200


def read_back(server: Server, name: str, count: int) -> None:
    lines = server.request("GET", f"{API}datasets/{name}/export/?as=jsonl")[1].splitlines()
    assert len([json.loads(line) for line in lines]) == count


def against_peers(report: Report) -> None:
    peers = {"MLflow": peer_figures("mlflow", "B,C"), "Phoenix": peer_figures("phoenix", "B")}
    rows, times = support_rows(ROWS), {"B import": [], "B read": [], "C otlp": []}
    with fresh_server() as server:
        for name in map(str, range(ROUNDS)):
            batches, body = list(span_batches(SPANS, int(name))), {"name": name, "examples": rows}
            times["B import"].append(seconds_for(lambda: server.json("POST", f"{API}datasets/", body)))
            times["B read"].append(seconds_for(lambda: read_back(server, name, ROWS)))
            times["C otlp"].append(seconds_for(lambda: send(server, batches)))
        assert server.json("GET", f"{API}traces/?limit=1")["results"][0]["span_count"] == 10
    titles = {
        "B import": ("Import 10,000 rows", 5),
        "B read": ("Read them back", 5),
        "C otlp": ("Store 20,000 spans", 8),
    }
    for test, (title, target) in titles.items():
        report.add(f"{title}, median of {ROUNDS}", ours := statistics.median(times[test]), "s")
        if theirs := [(figures[test]["wall_s"], peer) for peer, figures in peers.items() if test in figures]:
            report.add(
                f"  times as fast as {min(theirs)[1]} ({min(theirs)[0]} s)", min(theirs)[0] / ours, at_least=target
            )


def at_scale(report: Report, rows: int = 100_000, spans: int = 1_000_000) -> None:
    with fresh_server() as server:
        for count in (rows // 10, rows):
            content = "\n".join(map(json.dumps, support_rows(count))).encode()
            started = time.perf_counter()
            growth = memory_growth_mb(
                server, lambda: upload(server, "datasets/", content, "a.jsonl", name=f"d{count}", metadata="category")
            )
            report.add(
                f"Import a file of {count:,} rows ({time.perf_counter() - started:.1f} s), memory grows", growth, "MB"
            )
        for file_format in ("jsonl", "csv", "xlsx"):
            started = time.perf_counter()
            growth = memory_growth_mb(
                server, lambda: server.request("GET", f"{API}datasets/d{rows}/export/?as={file_format}")
            )
            report.add(
                f"Export them as {file_format} ({time.perf_counter() - started:.1f} s), memory grows", growth, "MB"
            )
        report.add(
            f"Make and store {spans:,} spans with usage",
            seconds_for(lambda: send(server, span_batches(spans, 9, True))),
            "s",
        )
        trace = server.json("GET", f"{API}traces/?limit=1")["results"][0]["trace_id"]
        dataset, cookie = f"datasets/d{rows}/", session_cookie(server)
        dataset_pages = ["", "?page=2000", "?q=refund", "?q=absent", "?where=category=login", "?where=category=absent"]
        dataset_pages += ["quality/", "versions/", "schema/", "examples/20000/"]
        filters = [
            "",
            "page=1000",
            "q=refund",
            "q=absent",
            "status=error",
            "name=absent",
            "tag=absent",
            "min_seconds=99",
        ]
        filters += ["min_cost=1", "where=feedback=bad", "where=feedback=absent", "session=77", "last=hour"]
        paths = ["datasets/", *(dataset + each for each in dataset_pages), *(f"traces/?{each}" for each in filters)]
        for path in [*paths, f"traces/{trace}/", f"traces/{trace}/conversation/", "traces/collect/"]:
            report.add(
                path.replace(trace, "ID"), page_p95_ms(server, f"/p/{PROJECT}/{path}", cookie), "ms p95", at_most=150
            )


if __name__ == "__main__":
    report = Report()
    (at_scale if "--large" in sys.argv else against_peers)(report)
    report.exit()

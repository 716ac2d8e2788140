"""What the benchmarks share: a fresh server, a workload, the peers' figures, and a table of targets."""

import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg
from urllib3 import encode_multipart_formdata

from tests.support.server import ROOT, Server, descendants, wait_until

PEERS = ROOT.parent / "shared" / "peers"
PEER_INSTALLS = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser() / "judgeval-site-peers"
PROJECT = "bench"
API = f"/api/projects/{PROJECT}/"
WORDS = ["order", "refund", "login", "seat", "the", "of", "your", "invoice", "export", "a", "team", "to", "limit"]


def prose(rng: random.Random, length: int) -> str:
    return " ".join(rng.choices(WORDS, k=length // 2))[:length]


def support_rows(count: int) -> list[dict[str, str]]:
    """Distinct rows of about 1 KB, the size that the peers are given."""
    rng = random.Random(count)
    return [
        {
            "question": f"{number}: {prose(rng, 300)}",
            "answer": prose(rng, 450),
            "reference": prose(rng, 200),
            "category": rng.choice(["billing", "login", "export"]),
        }
        for number in range(count)
    ]


@contextmanager
def new_database() -> Iterator[str]:
    """The URL of one on the PostgreSQL server of TEST_DATABASE_URL. Empty without that, which means SQLite."""
    if not (url := os.environ.get("TEST_DATABASE_URL")):
        yield ""
        return

    def execute(statement: str) -> None:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(statement)

    execute(f"CREATE DATABASE {(name := f'benchmark_{time.time_ns()}')}")
    try:
        yield urlsplit(url)._replace(path=f"/{name}").geturl()
    finally:
        # Or it would be vacuumed during the next benchmark.
        execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def fresh_server(**environment: str) -> Iterator[Server]:
    """`serve` on an empty database, with an admin key for PROJECT."""
    no_real_model = {f"{name}_{part}": "" for name in ("ANTHROPIC", "OPENAI") for part in ("API_KEY", "BASE_URL")}
    with tempfile.TemporaryDirectory(prefix="judgeval-bench-") as folder, new_database() as database_url:
        storage = {"JUDGEVAL_DATA_DIR": folder, "DATABASE_URL": database_url}
        server = Server(folder, no_real_model | storage | environment)
        server.key = server.command("createkey", "--project", PROJECT).strip()
        try:
            yield server.start()
        finally:
            server.stop()
            for line in [line for line in server.log.read_text().splitlines() if " ERROR " in line][:5]:
                print(line[:200])


def session_cookie(server: Server) -> dict[str, str]:
    """The header with which a superuser asks for pages."""
    script = (
        "from django.test import Client; from judgeval_site.projects.models import User; client = Client(); "
        "client.force_login(User.objects.get_or_create(username='bench', is_superuser=True)[0]); "
        "print(client.cookies.output(attrs=[], header='').strip())"
    )
    return {"Cookie": server.command("shell", "-v0", "-c", script).strip()}


def seconds_for(action: Callable[[], Any]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def memory_mb(server: Server, kind: str = "Pss") -> float:
    """Of all the server's processes together."""
    pids = [server.process.pid, *descendants(server.process.pid)]
    lines = (line.split() for pid in pids for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines())
    return sum(int(words[1]) for words in lines if words[0] == f"{kind}:") / 1024


def memory_growth_mb(server: Server, action: Callable[[], Any]) -> float:
    """How far the server's memory rises while `action` runs. Cached pages of files do not count."""
    before = peak = memory_mb(server, "Pss_Anon")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(action)
        while not wait([running], 0.25).done:
            peak = max(peak, memory_mb(server, "Pss_Anon"))
        running.result()
    return peak - before


def upload(server: Server, path: str, content: bytes, file_name: str, **fields: str) -> Any:
    body, media_type = encode_multipart_formdata({"file": (file_name, content), **fields})
    status, reply = server.request("POST", API + path, body, {"Content-Type": media_type})
    assert status < 300, reply
    return json.loads(reply)


def finished_run(server: Server, run: dict[str, Any]) -> dict[str, Any]:
    path = f"{API}runs/{run['id']}/?wait=true"
    return wait_until(lambda: (found := server.json("GET", path))["finished_at"] and found, seconds=1200, step=0.005)


def client_environment(server: Server) -> dict[str, str]:
    return {
        "JUDGEVAL_URL": server.url,
        "JUDGEVAL_API_KEY": server.key,
        "JUDGEVAL_PROJECT": PROJECT,
        "PYTHONPATH": str(ROOT / "client"),
    }


def p95_ms(action: Callable[[], Any], times: int = 40) -> float:
    return 1000 * p95([seconds_for(action) for _ in range(times)])


def p95(values: list[float]) -> float:
    return sorted(values)[math.ceil(0.95 * len(values)) - 1]


def page_p95_ms(server: Server, path: str, headers: dict[str, str], times: int = 20) -> float:
    def fetch() -> None:
        status, body = server.request("GET", path, headers=headers)
        assert status == 200, (path, status, body[:300])

    return p95_ms(fetch, times)


def peer_figures(peer: str, tests: str) -> dict[str, dict[str, Any]]:
    """Runs a peer's own benchmark now, and gives its figures by test. Empty where its script is absent."""
    script = PEERS / f"bench_{peer}.py"
    if not script.exists() or "--no-peers" in sys.argv:
        return {}
    command = [sys.executable, "-B", script, "--dir", PEER_INSTALLS / peer, "--tests", tests]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    figures = (json.loads(line.removeprefix("RESULT ")) for line in lines if line.startswith("RESULT "))
    return {each["test"]: each for each in figures}


class Report:
    """Prints each figure, beside its target if it has one."""

    def __init__(self) -> None:
        self.missed = False

    def add(
        self, name: str, value: float, unit: str = "", at_least: float | None = None, at_most: float | None = None
    ) -> None:
        target = ""
        if at_least is not None or at_most is not None:
            met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
            self.missed |= not met
            bound = f"at least {at_least:g}" if at_least is not None else f"at most {at_most:g}"
            target = f"{bound}: {'met' if met else 'MISSED'}"
        print(f"{name:<62} {value:>10,.{2 if value < 100 else 0}f} {unit:<8} {target}", flush=True)

    def exit(self) -> None:
        # Shared cores change their speed, and this shows how fast they were.
        yardstick = timeit.timeit(lambda: json.loads(json.dumps(WORDS)), number=100_000)
        print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores; a fixed loop took {yardstick:.2f} s")
        sys.exit(self.missed)

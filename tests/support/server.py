"""The real `serve` command, as a process of its own."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MANAGE = [sys.executable, str(ROOT / "manage.py")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=60, step=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(step)
    return result


def descendants(pid):
    parents = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True).splitlines()
    pairs = [tuple(map(int, line.split())) for line in parents]
    found = [pid]
    for known in found:
        found += [child for child, parent in pairs if parent == known]
    return found[1:]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


class Server:
    def __init__(self, folder, environment=(), program=MANAGE):
        self.program = program
        self.folder = Path(folder)
        self.log = self.folder / "server.log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {**os.environ, **dict(environment)}
        self.process = None
        self.key = None

    def command(self, *arguments):
        run = [*self.program, *arguments]
        return subprocess.check_output(run, env=self.environment, cwd=self.folder, text=True)

    def start(self, *options, command="serve"):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.program, command, "--port", str(self.port), *options],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        if "--no-web" not in options:
            wait_until(self._is_ready)
        return self

    def _is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(OSError):
            return self.request("GET", "/healthz")[0] == 200

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait(40)

    def kill(self):
        """kill -9 of the supervisor and all that it started."""
        for pid in [self.process.pid, *descendants(self.process.pid)]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait()

    def request(self, method, path, data=None, headers=()):
        """The status and the body's bytes."""
        headers = {**({"Authorization": f"Bearer {self.key}"} if self.key else {}), **dict(headers)}
        try:
            with urllib.request.urlopen(urllib.request.Request(self.url + path, data, headers, method=method)) as reply:
                return reply.status, reply.read()
        except urllib.error.HTTPError as error:
            return error.code, error.read()

    def json(self, method, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        status, reply = self.request(method, path, data, {"Content-Type": "application/json"})
        assert status < 300, reply
        return json.loads(reply)

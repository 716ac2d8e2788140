import asyncio
import base64
import logging
import os
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any
from uuid import uuid4

import yaml

from judgeval_site_client import git
from judgeval_site_client.connection import Connection
from judgeval_site_client.evaluators import Evaluator
from judgeval_site_client.experiment import Experiment
from judgeval_site_client.results import Result, Row
from judgeval_site_client.tracing import Recorder

POLL_SECONDS = 0.2


class Client:
    """Reads JUDGEVAL_URL, JUDGEVAL_API_KEY and JUDGEVAL_PROJECT for what it is not given."""

    def __init__(self, url: str | None = None, key: str | None = None, project: str | None = None) -> None:
        given = {"JUDGEVAL_URL": url, "JUDGEVAL_API_KEY": key, "JUDGEVAL_PROJECT": project}
        settings = {name: value or os.environ.get(name, "") for name, value in given.items()}
        if missing := [name for name, value in settings.items() if not value]:
            raise ValueError(f"Set {' and '.join(missing)}.")
        self.connection = Connection(*settings.values())

    def push(self, path: str | Path, main_branch: str = "main", force: bool = False) -> dict[str, Any]:
        """Sends the datasets, judges and configs of a YAML file. Give the reply's `id` to `run` as `push`."""
        text = Path(path).read_text("utf-8-sig")
        if not isinstance(document := yaml.safe_load(text), dict):
            raise ValueError(f"{path} must have datasets, judges or configs at its top level.")
        names = [each["file"] for each in document.get("datasets") or [] if "file" in each]
        body = {
            # As text, since the server keeps values such as no and 0123 that PyYAML would turn into false and 83.
            "yaml": text,
            "contents": {name: base64.b64encode((Path(path).parent / name).read_bytes()).decode() for name in names},
            "main_branch": main_branch,
            "from_branch": git.branch() != main_branch,
            "force": force,
        }
        return self.connection.call("POST", "pushes/", body)

    def run(self, config: str, task: Callable[..., Any] | None = None, **options: Any) -> Result:
        """Takes the options of `arun`. It also works where an event loop is running, as in a notebook."""
        # In a thread with a loop of its own, so that it makes no difference whether this thread has one.
        with closing(asyncio.new_event_loop()) as loop, ThreadPoolExecutor(1) as pool:
            running = loop.create_task(self.arun(config, task, **options))
            try:
                return pool.submit(loop.run_until_complete, running).result()
            finally:
                loop.call_soon_threadsafe(running.cancel)

    async def arun(
        self,
        config: str,
        task: Callable[..., Any] | None = None,
        *,
        name: str = "",
        concurrency: int = 16,
        repetitions: int = 1,
        timeout: float | None = 600,
        where: Mapping[str, Any] | None = None,
        sample: int | None = None,
        inputs: Sequence[str] | None = None,
        parameters: Mapping[str, Any] | None = None,
        tags: Sequence[str] = (),
        evaluators: Sequence[Callable[..., Any]] = (),
        summary_evaluators: Sequence[Callable[[list[Row]], Any]] = (),
        reuse: bool = True,
        spending_cap: float | None = None,
        push: str | None = None,
        resume: str | None = None,
        wait: float | None = 3600,
        progress: bool | None = None,
        tracer_provider: Any = None,
        on_start: Callable[[dict[str, Any]], Any] | None = None,
    ) -> Result:
        """Runs `task` on each example, and waits for the judges. Without a task, the dataset's own traces are judged.

        `task` takes a dict of fields, and `parameters` if it has an argument of that name. `timeout` is for one
        attempt and `wait` for the judges, in seconds. `resume` is the id of an interrupted run.
        """
        own = [Evaluator(each) for each in evaluators]
        if concurrency < 1 or len({each.name for each in own}) < len(own) or (own and task is None):
            raise ValueError("The concurrency is at least 1, and evaluators need a task and different names.")
        body = {
            "id": str(uuid4()),
            "test_config": config,
            "name": name,
            "open": task is not None,
            "push": push,
            "repetitions": repetitions,
            "sample": sample,
            "reuse": reuse,
            "spending_cap": spending_cap,
            "parameters": dict(parameters or {}),
            "tags": list(tags),
            "git_commit": git.commit(),
            "git_branch": git.branch(),
            "where": [
                f"{key}={str(value).lower() if isinstance(value, bool) else value}"
                for key, value in (where or {}).items()
            ],
            "evaluators": {each.name: each.scale for each in own},
        }
        call = self.connection.call
        run = await asyncio.to_thread(call, *(("GET", f"runs/{resume}/") if resume else ("POST", "runs/", body)))
        if on_start:
            on_start(run)
        if task and run["is_open"]:
            project_id = (await asyncio.to_thread(call, "GET", ""))["id"]
            experiment = Experiment(
                self.connection, project_id, run, task, own, inputs, timeout, Recorder(tracer_provider)
            )
            try:
                await experiment.perform(concurrency, progress)
            except BaseException:
                logging.getLogger(__name__).warning(
                    "The experiment was interrupted. Resume it by its id: %s", run["id"]
                )
                raise
            await asyncio.to_thread(call, "POST", f"runs/{run['id']}/seal/")
        if resume and run["status"] == "error" and not run["is_open"]:
            await asyncio.to_thread(call, "POST", f"runs/{run['id']}/resume/")
        result = await self._wait(run["id"], wait)
        if summary_evaluators and result.run["status"] == "completed":
            rows = await asyncio.to_thread(result.rows)
            scores = {each.__name__: each(rows) for each in summary_evaluators}
            result.run = await asyncio.to_thread(call, "PATCH", f"runs/{run['id']}/", {"summary_scores": scores})
        return result

    async def _wait(self, run_id: str, seconds: float | None) -> Result:
        started = time.monotonic()
        while True:
            gate = await asyncio.to_thread(self.connection.call, "GET", f"runs/{run_id}/gate/")
            waited = time.monotonic() - started
            if not gate["waiting"] or (seconds is not None and waited > seconds):
                return Result(
                    self.connection, await asyncio.to_thread(self.connection.call, "GET", f"runs/{run_id}/"), gate
                )
            await asyncio.sleep(min(2, POLL_SECONDS + waited / 30))

"""Running a task over a run's attempts, and streaming them to the server while the rest are still going."""

import asyncio
import contextvars
import copy
import inspect
import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from tqdm.auto import tqdm

from judgeval_site_client.connection import Connection
from judgeval_site_client.evaluators import Evaluator
from judgeval_site_client.tracing import Recorder, id_of, set_output

SEND_SECONDS = 0.2
BATCH = 500
# The task is not given these unless `inputs` names them: an agent must not see its own answer key.
WITHHELD = ("expected", "reference")


@dataclass
class Experiment:
    connection: Connection
    project_id: str
    run: dict[str, Any]
    task: Callable[..., Any]
    evaluators: Sequence[Evaluator]
    inputs: Sequence[str] | None
    timeout: float | None
    recorder: Recorder

    def __post_init__(self) -> None:
        self._reports: list[dict[str, Any]] = []
        self._takes_parameters = "parameters" in inspect.signature(self.task).parameters

    async def perform(self, concurrency: int, progress: bool | None) -> None:
        """Does the attempts that the server has not been told of."""
        attempts = await asyncio.to_thread(list, self.connection.all(f"runs/{self.run['id']}/attempts/"))
        to_do = [each for each in attempts if each["reported_at"] is None]
        waiting, finished = iter(to_do), asyncio.Event()

        async def work() -> None:
            for attempt in waiting:
                report = await self._attempt(attempt)
                self._reports.append(report)
                bar.update()

        async def keep_sending() -> None:
            while not finished.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(finished.wait(), SEND_SECONDS)
                await asyncio.to_thread(self._send, *self._take())

        disable = None if progress is None else not progress
        with tqdm(
            total=len(attempts), initial=len(attempts) - len(to_do), desc=self.run["name"], disable=disable
        ) as bar:
            workers, sender = asyncio.gather(*(work() for _ in range(concurrency))), asyncio.create_task(keep_sending())
            try:
                running: list[asyncio.Future] = [workers, sender]
                await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            finally:
                # Also when interrupted: what is finished is sent, so that resuming does not do it again.
                workers.cancel()
                finished.set()
                await sender
                await asyncio.to_thread(self._send, *self._take())
                self.recorder.close()
            await workers

    def _take(self) -> tuple[list[Any], list[dict[str, Any]]]:
        reports, self._reports = self._reports, []
        return self.recorder.take(), reports

    def _send(self, spans: list[Any], reports: list[dict[str, Any]]) -> None:
        # Spans first, so that no attempt is judged on part of its trace.
        headers = {"Content-Type": "application/x-protobuf", "X-Project-Id": self.project_id}
        for start in range(0, len(spans), BATCH):
            self.connection.send(
                "POST",
                "/otel/v1/offline-traces",
                encode_spans(spans[start : start + BATCH]).SerializeToString(),
                headers,
            )
        for start in range(0, len(reports), BATCH):
            self.connection.call(
                "POST", f"runs/{self.run['id']}/attempts/", {"attempts": reports[start : start + BATCH]}
            )

    async def _attempt(self, attempt: dict[str, Any]) -> dict[str, Any]:
        fields, report = attempt["fields"], {"example_id": attempt["example_id"], "repetition": attempt["repetition"]}
        names = (
            [name for name in fields if not name.lower().startswith(WITHHELD)] if self.inputs is None else self.inputs
        )
        given = {name: fields[name] for name in names if name in fields}
        options = {"parameters": copy.deepcopy(self.run["parameters"])} if self._takes_parameters else {}
        try:
            with self.recorder.new_trace(getattr(self.task, "__name__", "task"), "agent", given) as span:
                report["trace_id"] = id_of(span)
                set_output(span, output := await self._call(self.task, copy.deepcopy(given), **options))
        except (Exception, SystemExit) as error:
            return report | {"error": f"{type(error).__name__}: {error}"}
        return report | {
            "scores": {each.name: await self._score(each, given, output, fields) for each in self.evaluators}
        }

    async def _score(
        self, evaluator: Evaluator, given: dict[str, Any], output: Any, fields: dict[str, Any]
    ) -> dict[str, Any]:
        """In a trace of its own, so that judges see neither the expected answer nor the time that this takes."""
        posted: dict[str, Any] = {"value": None}
        try:
            with self.recorder.new_trace(evaluator.name, "evaluator", {"output": output}) as span:
                posted["trace_id"] = id_of(span)
                returned = await self._call(evaluator.function, **evaluator.arguments(given, output, fields))
                set_output(span, returned)
                result = returned if isinstance(returned, dict) and "value" in returned else {"value": returned}
                value = result["value"]
                value = value.item() if hasattr(value, "item") else value  # NumPy's scalars
                if not isinstance(value, str | int | None) and not math.isfinite(value):
                    raise ValueError(f"It returned {value}.")
                return posted | {"value": value, "reason": str(result.get("reason") or "")}
        except Exception as error:
            return posted | {"error": f"{type(error).__name__}: {error}"}

    async def _call(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            async with asyncio.timeout(self.timeout) as limit:
                is_async = inspect.iscoroutinefunction(function)
                result = (
                    function(*arguments, **options) if is_async else await _in_a_thread(function, *arguments, **options)
                )
                return await result if inspect.isawaitable(result) else result
        except TimeoutError:
            if limit.expired():
                raise TimeoutError(f"It gave no answer within {self.timeout:g} s.") from None
            raise


def _in_a_thread(function: Callable[..., Any], *arguments: Any, **options: Any) -> asyncio.Future[Any]:
    """Not in a pool: a call that never returns would keep its place there, and keep the process from ending."""
    future: Future[Any] = Future()

    def call() -> None:
        if future.set_running_or_notify_cancel():
            try:
                result = function(*arguments, **options)
                future.set_result(list(result) if inspect.isgenerator(result) else result)
            except BaseException as error:
                future.set_exception(
                    error
                    if isinstance(error, Exception) and not isinstance(error, StopIteration)
                    else RuntimeError(repr(error))
                )

    threading.Thread(target=contextvars.copy_context().run, args=[call], daemon=True).start()
    return asyncio.wrap_future(future)

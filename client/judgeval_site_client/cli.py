"""The command for CI."""

import argparse
import json
import os
import pkgutil
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml

from judgeval_site_client import reports
from judgeval_site_client.client import Client
from judgeval_site_client.connection import ServerError
from judgeval_site_client.results import EXIT_ERROR

EXIT_CODES = "Exit codes: 0 pass, 1 fail, 2 error, 3 inconclusive, 4 incomplete, 5 timed out."
CHECKS = ["duplicates", "empty_fields", "dangling_traces", "stale", "thin_slices"]


def _pair(text: str) -> tuple[str, Any]:
    key, separator, value = text.partition("=")
    if not separator:
        raise argparse.ArgumentTypeError("write it as key=value")
    with suppress(ValueError):
        return key, json.loads(value)
    return key, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "judgeval-ci", epilog=EXIT_CODES, description="Set JUDGEVAL_URL, JUDGEVAL_API_KEY and JUDGEVAL_PROJECT."
    )
    commands = parser.add_subparsers(required=True)
    push = commands.add_parser("push", help="send datasets, judges and configs from a file")
    push.add_argument("files", type=Path, metavar="FILE")
    check = commands.add_parser("check", help="check a dataset's quality")
    check.add_argument("dataset")
    check.add_argument("--fail-on", nargs="*", choices=CHECKS, default=["duplicates", "dangling_traces"])
    run = commands.add_parser("run", help="run an agent, and wait for the gate", epilog=EXIT_CODES)
    run.add_argument("config")
    run.add_argument(
        "task", nargs="?", metavar="MODULE:FUNCTION", help="without one, the dataset's own traces are judged"
    )
    run.add_argument("--push", type=Path, dest="files", metavar="FILE", help="push this first, and use what it says")
    run.add_argument("--name", default="")
    run.add_argument("--concurrency", type=int, default=16)
    run.add_argument("--repetitions", type=int, default=1)
    run.add_argument("--sample", type=int, help="of random examples")
    run.add_argument("--timeout", type=float, default=600, help="seconds for one attempt")
    run.add_argument("--wait", type=float, default=3600, help="seconds for the judges")
    run.add_argument("--spending-cap", type=float)
    run.add_argument("--resume", metavar="RUN_ID")
    run.add_argument("--input", action="append", dest="inputs", metavar="FIELD", help="give the task only these fields")
    run.add_argument("--tag", action="append", default=[], dest="tags")
    for option in ("where", "parameter"):
        run.add_argument(f"--{option}", action="append", default=[], type=_pair, metavar="KEY=VALUE")
    for option in ("evaluator", "summary-evaluator"):
        run.add_argument(f"--{option}", action="append", default=[], metavar="MODULE:FUNCTION")
    for option in ("junit", "markdown"):
        run.add_argument(f"--{option}", type=Path, metavar="FILE")
    for command in (push, run):
        command.add_argument("--main-branch", default="main", help="the one whose pushes change the server")
        command.add_argument("--force", action="store_true", help="overwrite edits made in the pages")
    for command, action in ((push, _push), (check, _check), (run, _run)):
        command.set_defaults(action=action)
    return parser


def _pushed(client: Client, options: argparse.Namespace) -> str:
    pushed = client.push(options.files, options.main_branch, options.force)
    print(*(f"Pushed {each}" for each in pushed["changes"] or ["no change"]), sep="\n", file=sys.stderr)
    return pushed["id"]


def _push(client: Client, options: argparse.Namespace) -> int:
    print(_pushed(client, options))
    return 0


def _check(client: Client, options: argparse.Namespace) -> int:
    findings = client.connection.call("GET", f"datasets/{quote(options.dataset, safe='')}/quality/")["findings"]
    for each in findings:
        print(
            f"{each['check']}: {each['count']}",
            *([each["detail"], *each["examples"], *each["slices"]] if each["count"] else []),
        )
    return int(any(each["count"] and each["check"] in options.fail_on for each in findings))


def _function(name: str) -> Any:
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"Cannot load {name}: {error}") from None
    if not callable(found):
        raise ValueError(f"{name} is not a function. Write it as MODULE:FUNCTION.")
    return found


def _run(client: Client, options: argparse.Namespace) -> int:
    sys.path.insert(0, os.getcwd())
    passed_on = (
        "name",
        "concurrency",
        "repetitions",
        "sample",
        "timeout",
        "wait",
        "spending_cap",
        "resume",
        "inputs",
        "tags",
    )
    result = client.run(
        options.config,
        options.task and _function(options.task),
        evaluators=[_function(each) for each in options.evaluator],
        summary_evaluators=[_function(each) for each in options.summary_evaluator],
        where=dict(options.where),
        parameters=dict(options.parameter),
        push=options.files and _pushed(client, options),
        on_start=lambda run: print(f"Run {run['id']} is at {run['url']}", file=sys.stderr, flush=True),
        **{name: getattr(options, name) for name in passed_on},
    )
    print(text := reports.markdown(result))
    if options.markdown:
        options.markdown.write_text(text, "utf-8")
    if options.junit:
        options.junit.write_bytes(reports.junit(result))
    return result.exit_code


def main() -> None:
    options = _parser().parse_args()
    try:
        sys.exit(options.action(Client(), options))
    except (ServerError, ValueError, OSError, yaml.YAMLError) as error:
        print(f"Error: {error}", file=sys.stderr)
    except Exception:
        # Python's own exit code for a crash is 1, which would read as a failed gate.
        traceback.print_exc()
    sys.exit(EXIT_ERROR)

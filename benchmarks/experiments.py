"""500 examples of a 200 ms agent with a 500 ms judge, through each client: python -m benchmarks.experiments"""

import subprocess
import sys

from benchmarks.harness import API, PROJECT, Report, client_environment, fresh_server, seconds_for, support_rows
from tests.support.fake_model import FakeModel, verdict
from tests.support.sdks import python_command, run_with_sdk

AGENT = """
import time
def agent(question):
    time.sleep(0.2)
    return f"About {question}"
"""
OURS = "from judgeval_site_client import Client\nClient().run('c', agent, concurrency=100, reuse=False)"
OFFICIAL = (
    f"from judgeval import Judgeval\nJudgeval(project_name='{PROJECT}').offline_tests.run(test_config='c', "
    "agent_function=agent)"
)


def main() -> None:
    report, model = Report(), FakeModel()
    model.script = lambda call: verdict(True, delay=0.5)
    with fresh_server(**model.environment, JUDGEVAL_MODEL_CONCURRENCY="100") as server:
        server.json(
            "POST",
            f"{API}datasets/",
            {"name": "d", "examples": [{"question": row["question"]} for row in support_rows(500)]},
        )
        server.json("POST", f"{API}judges/", {"name": "j", "prompt": "Is the answer helpful?"})
        server.json("POST", f"{API}test-configs/", {"name": "c", "dataset": "d", "judges": ["j"]})
        python_command("", server.folder)  # installs the SDK before anything is timed
        settings = client_environment(server)
        ours = seconds_for(lambda: subprocess.run([sys.executable, "-c", AGENT + OURS], env=settings, check=True))
        report.add("Our client, concurrency 100, with Python's start", ours, "s")
        theirs = seconds_for(lambda: run_with_sdk("python", AGENT + OFFICIAL, server, server.key))
        report.add("The official Python SDK", theirs, "s")
        assert [run["counts"]["scored"] for run in server.json("GET", f"{API}runs/")["results"]] == [500, 500]
        report.add("  times sooner", theirs / ours, at_least=20)
    report.exit()


if __name__ == "__main__":
    main()

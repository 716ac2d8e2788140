"""What each release stored still opens. Each backup holds the project of `populate(api, "ours")`."""

import pytest

from tests.support.server import ROOT, Server

API = "/api/projects/support/"


@pytest.mark.parametrize("backup", sorted((ROOT / "tests" / "releases").glob("*.gz")), ids=lambda path: path.name)
def test_a_releases_backup_opens_whole(backup, tmp_path):
    server = Server(tmp_path, {"DATABASE_URL": "", "JUDGEVAL_DATA_DIR": str(tmp_path / "data")})
    server.command("restore", str(backup))
    server.key = server.command("createkey", "--project", "support").strip()

    def listed(path):
        return server.json("GET", f"{API}{path}limit=1000")["results"]

    try:
        server.start()
        (run,) = listed("runs/?test_config=ours&")
        paths = ["traces/?", "datasets/ours/examples/?", "judges/ours%20judge/labels/?dataset=ours&"]
        assert [len(listed(path)) for path in paths] == [60, 60, 61]
        assert [each["scores"][0]["value"] for each in listed(f"runs/{run['id']}/attempts/?")] == [True] * 60
        assert server.json("GET", f"{API}judges/ours%20judge/alignment/?run={run['id']}")["held_out"]["n"] > 10
    finally:
        server.stop()

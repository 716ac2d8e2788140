"""The official SDKs, installed apart from the server, and scripts run with them."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.server import free_port

CACHE = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser() / "judgeval-site-sdks"
UV = [sys.executable, "-m", "uv", "--quiet"]
# docs/sdks.md gives the same pins.
PYTHON_PINS = ["judgeval==1.6.0", "pyyaml", *(f"opentelemetry-{part}<1.46" for part in ("api", "sdk", "exporter-otlp"))]
NODE_PINS = ["judgeval@1.2.1", "tsx@4"]


def new_environment(folder, *requirements):
    """A virtual environment with `requirements`, as its bin folder."""
    subprocess.run([*UV, "venv", "--python", sys.executable, folder], check=True)
    subprocess.run([*UV, "pip", "install", "--python", folder, *requirements], check=True)
    return Path(folder) / "bin"


def _installed(pins, install):
    folder = CACHE / hashlib.sha256(repr([pins, sys.version]).encode()).hexdigest()[:12]
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / "installed").touch()
    return folder


def installed_program(name, *pins):
    """In an environment of its own."""
    return _installed(pins, lambda target: new_environment(target, *pins)) / "bin" / name


def installed_node_module(pin):
    def install(folder):
        folder.mkdir()
        subprocess.run(["npm", "install", "--silent", "--no-audit", "--no-fund", "--prefix", folder, pin], check=True)

    return _installed([pin], install) / "node_modules" / pin.rpartition("@")[0]


def _install_for_node(folder):
    folder.mkdir()
    subprocess.run(
        ["npm", "install", "--silent", "--no-audit", "--no-fund", "--prefix", folder, *NODE_PINS], check=True
    )


def python_command(source, folder):
    (script := folder / "script.py").write_text(source)
    return [installed_program("python", *PYTHON_PINS), script]


def typescript_command(source, folder):
    if not (modules := folder / "node_modules").exists():
        modules.symlink_to(_installed(NODE_PINS, _install_for_node) / "node_modules")
    (script := folder / "script.mts").write_text(source)
    return [modules / ".bin" / "tsx", script]


def run_with_sdk(language, source, server, key, check=True):
    """Runs "python" or "typescript" source against `server`, and returns the finished process."""
    command = {"python": python_command, "typescript": typescript_command}[language](source, server.folder)
    environment = {
        "PATH": os.environ["PATH"],
        "JUDGMENT_API_URL": server.url,
        "JUDGMENT_API_KEY": key,
        "JUDGMENT_ORG_ID": "local",
        # The Python SDK asks a package index for its latest version on import. This keeps that on loopback.
        "HTTPS_PROXY": f"http://127.0.0.1:{free_port()}",
        "COLUMNS": "200",
    }
    done = subprocess.run(command, env=environment, cwd=server.folder, capture_output=True, text=True, timeout=900)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done

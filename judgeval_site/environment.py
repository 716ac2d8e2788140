"""What the settings read from outside: environment variables and the data folder."""

import fcntl
import os
import secrets
from pathlib import Path


def positive_integer(name: str, default: int) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise SystemExit(f"{name} must be a whole number of 1 or more, not {text!r}.")
    return int(text)


def data_directory() -> Path:
    directory = Path(os.environ.get("JUDGEVAL_DATA_DIR") or "~/.local/share/judgeval-site").expanduser()
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return directory.resolve()


def stored_secret_key(directory: Path) -> str:
    descriptor = os.open(directory / "secret-key", os.O_RDWR | os.O_CREAT, 0o600)
    with open(descriptor, "r+") as file:
        # Two first starts at once must end up with one key.
        fcntl.flock(file, fcntl.LOCK_EX)
        key = file.read().strip()
        if not key:
            key = secrets.token_urlsafe(48)
            file.write(key)
    return key

"""Which commit and branch are being tested. Empty outside a repository."""

import os
import shutil
import subprocess


def _git(*arguments: str) -> str:
    return (
        subprocess.run(["git", *arguments], capture_output=True, text=True).stdout.strip()
        if shutil.which("git")
        else ""
    )


def commit() -> str:
    return _git("rev-parse", "--verify", "--quiet", "HEAD")


def branch() -> str:
    """CI checks out a bare commit, and names the branch in the environment."""
    # A pull request from a fork's main branch must not pass for ours.
    if head := os.environ.get("GITHUB_HEAD_REF") or os.environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"):
        return os.environ.get("JUDGEVAL_BRANCH") or f"pull/{head}"
    named = (os.environ.get(name) for name in ("JUDGEVAL_BRANCH", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME"))
    return next(filter(None, named), None) or _git("branch", "--show-current")

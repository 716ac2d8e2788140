"""Flags a clause if it holds one of a policy's warning words. An agent that cannot beat this is not worth its cost."""

from policies import POLICIES


def redline(example: dict) -> list[dict]:
    return [
        {"clause": clause, "risk": policy.risk, "revision": policy.fallback}
        for clause in example["contract"].split("\n\n")
        for policy in POLICIES.values()
        if any(word in clause.lower() for word in policy.warning_words)
    ]

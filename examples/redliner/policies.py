"""What the company will and will not sign."""

from typing import NamedTuple


class Policy(NamedTuple):
    rule: str
    risk: str
    fallback: str
    warning_words: tuple[str, ...]


POLICIES = {
    "liability": Policy(
        "Our liability is capped, at no more than the fees of twelve months.",
        "high",
        "Each party's total liability is limited to the fees paid in the twelve months before the claim.",
        ("unlimited", "without limit"),
    ),
    "data": Policy(
        "Our data is used only to provide the service, and is never sold or used for training.",
        "high",
        "The Provider shall use Company data only to provide the services, and shall delete it when they end.",
        ("sell", "train"),
    ),
    "ownership": Policy(
        "We keep what we owned before, and own the work that we pay for.",
        "high",
        "The Company keeps its existing intellectual property, and owns all deliverables once they are paid for.",
        ("assigns",),
    ),
    "renewal": Policy(
        "A renewal is for at most a year, and can be stopped with 30 days' notice.",
        "medium",
        "This Agreement renews for one year at a time, unless either party gives 30 days' notice.",
        ("automatically",),
    ),
    "restraint": Policy(
        "We accept no exclusivity, and no restraint of trade that lasts beyond a year.",
        "medium",
        "Nothing in this Agreement keeps either party from working with others.",
        ("exclusive", "compete"),
    ),
    "payment": Policy(
        "We have at least 30 days to pay, and late interest is at most 1% a month.",
        "low",
        "Invoices are due within 30 days, and late amounts bear interest of 1% a month.",
        ("upon receipt",),
    ),
}

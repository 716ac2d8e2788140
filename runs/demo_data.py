"""The sample project's content. Some answers are poor on purpose, so that the judges have something to find."""

from typing import Any, NamedTuple

JUDGES: dict[str, tuple[str, dict[str, Any]]] = {
    "Helpfulness Judge": (
        "Whether the customer could act on the answer.",
        {
            "prompt": "Is the support agent's final answer helpful?\n\n"
            "It is helpful if it answers the question that the customer asked, agrees with any help article "
            "that the agent looked up, and leaves the customer knowing what to do next. "
            "An answer that is vague, wrong or about something else is not helpful."
        },
    ),
    "States the key fact": (
        "Whether the answer contains the fact that the example expects.",
        {"rule": {"type": "contains", "expected": "{{key_fact}}", "ignore_case": True}},
    ),
    "Deflects to support": (
        "Whether the answer sends the customer away. It passes on No.",
        {
            "rule": {"type": "regex", "expected": r"(contact|email) (our )?support", "ignore_case": True},
            "pass_values": [False],
        },
    ),
}


class Conversation(NamedTuple):
    topic: str
    question: str
    key_fact: str
    article: str
    answer: str


CONVERSATIONS = [
    Conversation(
        "account",
        "How do I reset my password?",
        "Forgot password",
        "On the sign-in page, choose Forgot password. The emailed link works for one hour.",
        "Choose Forgot password on the sign-in page and we will email you a link. It works for one hour.",
    ),
    Conversation(
        "plans",
        "Does the Pro plan support SSO?",
        "Enterprise",
        "SAML single sign-on is part of the Enterprise plan. Pro includes Google sign-in.",
        "No. SAML single sign-on needs the Enterprise plan, though Pro does let your team sign in with Google.",
    ),
    Conversation(
        "data",
        "Can I export my workspace to CSV?",
        "Settings",
        "Owners can export a workspace as CSV under Settings > Data > Export.",
        "Yes, if you are an owner. Open Settings > Data > Export and choose CSV.",
    ),
    Conversation(
        "billing",
        "I was charged twice this month. Can I get a refund?",
        "5 business days",
        "Duplicate charges can be refunded from Billing > Invoices. Refunds take 5 business days.",
        "I am sorry to hear that. Please contact support about billing matters.",
    ),
    Conversation(
        "account",
        "How do I turn on two-factor authentication?",
        "authenticator app",
        "Under Profile > Security, scan the code with an authenticator app. SMS codes are not offered.",
        "Go to Profile > Security and scan the code with an authenticator app. Keep the recovery codes safe.",
    ),
    Conversation(
        "data",
        "How long do you keep a deleted project?",
        "30 days",
        "Deleted projects stay in the trash for 30 days, and can be restored from there.",
        "Deleted projects stay in the trash for 90 days, so there is plenty of time to restore one.",
    ),
    Conversation(
        "billing",
        "Can we pay yearly, and is it cheaper?",
        "20%",
        "Yearly billing costs 20% less than monthly. Switch under Billing > Plan.",
        "Yes, and it costs 20% less. You can switch under Billing > Plan.",
    ),
    Conversation(
        "plans",
        "How many people can join a free workspace?",
        "five",
        "A free workspace holds up to five members. Guests do not count.",
        "Up to five members, and guests do not count toward that.",
    ),
    Conversation(
        "data",
        "What is the rate limit of the API?",
        "600",
        "The API allows 600 requests a minute for each token, and answers 429 beyond that.",
        "Each token may make 600 requests a minute. Past that you get a 429, so back off and retry.",
    ),
    Conversation(
        "account",
        "Our owner left the company. How do we transfer the workspace?",
        "Transfer ownership",
        "No article matched.",
        "You can invite new members at any time under Settings > Members.",
    ),
    Conversation(
        "billing",
        "Where do I add our VAT number to invoices?",
        "Billing > Details",
        "Add a VAT number under Billing > Details. It appears on future invoices only.",
        "Add it under Billing > Details. It will show on future invoices, but not on past ones.",
    ),
    Conversation(
        "plans",
        "What happens to our data if we downgrade?",
        "read-only",
        "Nothing is deleted on a downgrade. Projects over the plan's limit become read-only.",
        "Nothing is deleted. Any projects over the new plan's limit become read-only until you upgrade again.",
    ),
]

# Model-labelled: the questions whose answers do not give the fact that the customer needed.
UNHELPFUL = {
    each.question for each in CONVERSATIONS if each.key_fact in ("5 business days", "30 days", "Transfer ownership")
}

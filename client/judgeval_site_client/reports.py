"""A result as Markdown and as JUnit XML."""

import re
from typing import Any
from xml.etree import ElementTree

from judgeval_site_client.results import Result

REGRESSIONS_LISTED = 20
NOT_IN_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def _text(value: Any) -> str:
    """Names and ids stay text: no markup, link, mention or workflow command."""
    return re.sub(r"([\\`*_\[\]<>|])", r"\\\1", re.sub(r"[\s\x00-\x1f]+", " ", str(value))).replace("@", "@\u200b")


def _rate(rate: dict[str, Any] | None) -> str:
    return f"{rate['value']:.1%} ({rate['low']:.1%} to {rate['high']:.1%}), n = {rate['n']}" if rate else "none"


def markdown(result: Result) -> str:
    run, gate = result.run, result.gate
    outcome = "timed out" if gate["waiting"] else gate["outcome"]
    lines = [
        f"## {_text(run['name'])}: {outcome}",
        "",
        f"Pass rate: {_rate(run['pass_rate'])}. [Open the run]({result.url})",
        "",
    ]
    lines += [f"- **{each['outcome']}**: {_text(each['detail'])}" for each in gate["criteria"]] or [
        f"- {_text(gate['reason'])}"
    ]
    lines += [f"- {_text(run[key])}" for key in ("waiting", "agent_trouble") if run[key]]
    lines += [f"- {_text(name)}: {_text(value)}" for name, value in run["summary_scores"].items()]
    if gate["detectable_change"]:
        lines.append(
            "- The smallest change that these examples could reliably "
            f"show is about {100 * gate['detectable_change']:.0f} points."
        )
    comparison = result.comparison() or {"metrics": []}
    changes = {each["name"]: each for each in comparison["metrics"] if each["kind"] == "pass_rate"}
    lines += [
        "",
        "| Judge | Pass rate (95% interval) | Mean | Errors | Against the baseline |",
        "|---|---|---|---|---|",
    ]
    for judge in run["judges"]:
        mean, change = judge["mean"], changes.get(judge["name"])
        moved = f"{100 * change['change']:+.1f} points, p = {change['adjusted_p']:.2g}" if change else ""
        cells = [
            _text(judge["name"]),
            _rate(judge["pass_rate"]),
            f"{mean['value']:.3g}" if mean else "",
            judge["counts"].get("error", 0),
            moved,
        ]
        lines.append(f"| {' | '.join(map(str, cells))} |")
    if regressed := [each for each in changes.values() if each["lost"]]:
        lines += ["", f"### Regressions ([compare]({result.url}compare/))", ""]
        lines += [
            f"- {_text(each['name'])}, {each['lost']} lost: {_text(', '.join(each['losses'][:REGRESSIONS_LISTED]))}"
            for each in regressed
        ]
    return "\n".join(lines) + "\n"


def junit(result: Result) -> bytes:
    """The first case is the gate. Each attempt is a case too."""
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=NOT_IN_XML.sub("\ufffd", result.run["name"]))
    gate = result.gate
    cases = [
        (
            "gate",
            "gate",
            "" if not gate["blocks"] else "failure" if gate["outcome"] == "fail" else "error",
            gate["reason"],
        )
    ]
    for attempt in result.connection.all(f"runs/{result.run['id']}/attempts/"):
        reasons = "\n".join(f"{each['judge']}: {each['reason']}" for each in attempt["scores"] if not each["passed"])
        kind = {"passed": "", "failed": "failure"}.get(attempt["outcome"], "error")
        cases.append(("attempts", f"{attempt['example_id']} #{attempt['repetition']}", kind, reasons))
    for group, name, kind, message in cases:
        case = ElementTree.SubElement(suite, "testcase", classname=group, name=NOT_IN_XML.sub("\ufffd", name))
        if kind:
            ElementTree.SubElement(case, kind, message=NOT_IN_XML.sub("\ufffd", message))
    kinds = [case[2] for case in cases]
    suite.attrib |= {
        "tests": str(len(cases)),
        "failures": str(kinds.count("failure")),
        "errors": str(kinds.count("error")),
    }
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)

import json
from dataclasses import dataclass, field
from typing import Any

from judgeval_site_client.connection import Connection

EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3, "incomplete": 4}
EXIT_ERROR, EXIT_TIMED_OUT = 2, 5


@dataclass
class Row:
    example_id: str
    repetition: int
    fields: dict[str, Any]
    output: str | None  # as JSON, if the task did not return text
    outcome: str
    scores: dict[str, Any]  # values by judge; None where there is none


@dataclass
class Result:
    """`run` and `gate` are as the REST API gives them."""

    connection: Connection = field(repr=False)
    run: dict[str, Any]
    gate: dict[str, Any]

    @property
    def url(self) -> str:
        return self.run["url"]

    @property
    def exit_code(self) -> int:
        if self.gate["waiting"]:
            return EXIT_TIMED_OUT
        return EXIT_CODES[self.gate["outcome"]] if self.gate["blocks"] else 0

    def summary(self) -> dict[str, Any]:
        return self.connection.call("GET", f"runs/{self.run['id']}/summary/")

    def comparison(self) -> dict[str, Any] | None:
        return self.connection.call("GET", f"runs/{self.run['id']}/comparison/") if self.run["baseline"] else None

    def rows(self) -> list[Row]:
        lines = self.connection.send("GET", f"runs/{self.run['id']}/export/?as=jsonl").content.splitlines()
        return [
            Row(
                row["_example_id"],
                row["_repetition"],
                {name: value for name, value in row.items() if not name.startswith("_")},
                row["_output"],
                row["_outcome"],
                {each["name"]: row[f"_{each['name']} v{each['version']}"] for each in self.run["judges"]},
            )
            for row in map(json.loads, lines)
        ]

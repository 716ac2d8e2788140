"""Limits on input, each above real use. docs/settings.md lists them."""

BODY_BYTES = 256 * 2**20  # also after inflating
JSON_DEPTH = 100
NAME_LENGTH = 200
SCHEMA_BYTES = 2**20
PROMPT_LENGTH = 200_000
CATEGORIES = 100
JUDGES_PER_RUN = 100
REPETITIONS = 100
SCORES_PER_RUN = 5_000_000
REPORTED_PROBLEMS = 100

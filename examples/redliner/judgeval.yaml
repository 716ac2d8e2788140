datasets:
  - name: contracts
    file: contracts.jsonl
    id_column: id
    metadata: [id, category, labelled_by]

judges:
  - name: Clause recall
    description: Of the clauses that should be flagged, the share that were.
    rule: {type: recall, expected: "{{expected}}", key: clause, match: overlap}
    pass_min: 1
  - name: Clause precision
    description: Of the clauses flagged, the share that should be.
    rule: {type: precision, expected: "{{expected}}", key: clause, match: overlap}
    pass_min: 0.5
  - name: Severity match
    description: Whether the highest risk found is the expected one.
    code: |
      import json

      RISKS = ["none", "low", "medium", "high"]

      def highest(revisions):
          return RISKS[max([0] + [RISKS.index(each["risk"]) for each in revisions])]

      def judge(example, trace):
          found, expected = highest(json.loads(trace["output"])), highest(example["expected"])
          return {"value": found == expected, "reason": f"It found {found}, and {expected} is expected."}
  - name: Revision quality
    description: How usable the rewritten clauses are.
    score_type: numeric
    min: 1
    max: 5
    step: 1
    pass_min: 3
    prompt: |
      Rate the agent's rewritten clauses against the expected ones. Judge only the rewrites that it made, and not
      whether it found every problem. Other wording with the same effect is as good.

      5: each could be pasted in as it is, or none was needed and none was made.
      4: each fixes its problem, and needs only light editing.
      3: each mostly fixes its problem, but leaves a gap or does not fit the contract.
      2: one leaves its problem unfixed.
      1: one makes the Company worse off, or rewrites were needed and none was made.

      Expected: {{expected}}

      The agent's: {{trace.output}}

configs:
  - name: redliner-rules
    dataset: contracts
    judges: [Clause recall, Clause precision, Severity match]
    gate:
      judges: {Clause recall: {min_mean: 0.3}}
  - name: redliner
    dataset: contracts
    judges: [Clause recall, Clause precision, Severity match, Revision quality]
    baseline_branch: main
    gate:
      judges: {Clause recall: {min_mean: 0.9}}
      no_regression: true
      tolerated_drop: 0.15
      inconclusive_blocks: false

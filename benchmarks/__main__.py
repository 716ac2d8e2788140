"""Every benchmark in turn: python -m benchmarks [--no-peers]

With TEST_DATABASE_URL set, as by .ci/with-postgres, they run on PostgreSQL.
"""

import subprocess
import sys

from tests.support.server import ROOT

PARTS = ["scoring", "judging", "judging --large", "data", "data --large", "labeling", "experiments", "growth", "faults"]

missed = []
for part in PARTS:
    print(f"\n{part}", flush=True)
    if subprocess.run([sys.executable, "-m", *f"benchmarks.{part}".split(), *sys.argv[1:]], cwd=ROOT).returncode:
        missed.append(part)
sys.exit(f"\nMissed a target or failed: {', '.join(missed)}" if missed else 0)

"""A site with a long history, built once under `.bench/` and copied for each measurement.

It has 1,000 agents: `agent-0` to `agent-99` request, and the rest each hold one of `skill-0` to `skill-19`. A tenth of
its commitments are active, and it has more than two messages for each. `admin` is an admin agent, and `idle` has
never had a message.
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

from benchmarks import postgres
from benchmarks.rig import ROOT, Rig
from benchmarks.site import MANAGE, Database

MILLION = 1_000_000
CACHE = ROOT / ".bench"


@dataclass(frozen=True)
class LargeSite:
    environment: dict[str, str]
    keys: dict[str, str]


def copy(rig: Rig, database: Database, commitments: int = MILLION) -> LargeSite:
    """A migrated copy, which goes with the rig. No server runs on it yet."""
    original, template = CACHE / f"{database}-{commitments}", f"qhorus_bench_large_{commitments}"
    if not (original / "keys.json").exists():
        shutil.rmtree(original, ignore_errors=True)
        environment = {"QHORUS_DATA_DIR": str(original)}
        if database is Database.POSTGRES:
            environment["DATABASE_URL"] = postgres.new_database(template)
        _run([sys.executable, "-m", "benchmarks.history", str(commitments)], environment)
        if database is Database.POSTGRES:
            postgres.analyse(template)
    environment = {"QHORUS_DATA_DIR": str(shutil.copytree(original, rig.directory / original.name))}
    if database is Database.POSTGRES:
        environment["DATABASE_URL"] = postgres.scratch_database(rig, template)
    _run([*MANAGE, "migrate", "--verbosity=0"], environment)
    return LargeSite(environment, json.loads((original / "keys.json").read_text()))


def _run(command: list[str], environment: dict[str, str]) -> None:
    subprocess.run(command, cwd=ROOT, env=os.environ | environment, check=True)

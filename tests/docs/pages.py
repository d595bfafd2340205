"""Runs the examples of a docs page from top to bottom, in one shell, against a served site.

- A `sh` block is run. So is a `python` block, unless it starts with `# <name>.py`: that one is saved under the name.
- A `text` block is output: its lines must have been printed, in order. `...` in a line stands for anything.
- A block after the line `<!-- not run -->` is passed over, as are those in other languages.
"""

import re
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from tests.support.processes import MANAGE, ROOT

FENCE = re.compile(r"^(<!-- not run -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PYTHON = shlex.quote(sys.executable)


class Block(NamedTuple):
    language: str
    text: str


def blocks(page):
    """`page` is a path from the repository's root."""
    found = FENCE.findall((ROOT / page).read_text())
    return [Block(language, text) for skipped, language, text in found if not skipped]


def run(page, served, seconds=180, **env):
    """Returns all that the examples printed. `served` comes from `deployment.serve()`."""
    found = blocks(page)
    steps = [step for block in found if (step := _as_shell(block))]
    assert steps, f"{page} has no examples"
    # A job left in the background would outlive the test.
    script = "\n".join(["set -euo pipefail", "trap 'kill -9 $(jobs -p) 2>/dev/null || true' EXIT", *steps])
    script = re.sub(r"(http://)?(127\.0\.0\.1|localhost):8000", served.url, script)
    path = f"{Path(sys.executable).parent}:{served.deployment.env['PATH']}"
    env = {"PATH": path, "QHORUS_URL": served.url, "NO_PROXY": "*", "no_proxy": "*", "PYTHONUNBUFFERED": "1", **env}
    process, log = served.deployment.spawn(["bash", "-c", script], **env)
    status, output = process.wait(seconds), log.read_text()
    assert status == 0, output
    check_output([block.text for block in found if block.language == "text"], output)
    return output


def check_output(promised, output):
    position = 0
    for line in filter(None, map(str.strip, "".join(promised).splitlines())):
        match = re.compile(".*?".join(map(re.escape, line.split("...")))).search(output, position)
        assert match, f"The page promises {line!r}, and the rest of the output is:\n{output[position:]}"
        position = match.end()


def _as_shell(block):
    if block.language in ("sh", "bash"):
        program = r"(?:\.venv/bin/)?python3? (manage\.py)|\.venv/bin/python3?"
        return re.sub(program, lambda found: shlex.join(MANAGE) if found[1] else PYTHON, block.text)
    if block.language == "python":
        name = re.match(r"# (\w+\.py)\n", block.text)
        return f"{f'cat > {name[1]}' if name else f'{PYTHON} -'} <<'END_OF_BLOCK'\n{block.text}END_OF_BLOCK"
    return None

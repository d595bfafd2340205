import re

from qhorus_site.mcp.tools import TOOLS
from tests.docs import pages
from tests.support.processes import ROOT

PAGE = "docs/quickstart-mcp.md"


def test_the_examples_run(deployment):
    pages.run(PAGE, deployment.serve())


def test_every_tool_is_listed():
    assert set(re.findall(r"^\| `(\w+)` \|", (ROOT / PAGE).read_text(), re.MULTILINE)) == set(TOOLS)

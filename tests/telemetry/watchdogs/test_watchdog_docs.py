import json
import re
import shutil

from telemetry.models import Delivery
from telemetry.watchdogs.conditions import CONDITIONS
from tests.docs import pages
from tests.support.alerts import report
from tests.support.processes import ROOT
from tests.support.scenes import listed
from tests.support.site import eventually, ok


def test_the_examples_run_on_a_server_that_has_the_how_tos_one_file_added(deployment, tmp_path, monkeypatch):
    source, watchdog = (block.text for block in pages.blocks("docs/add-a-condition.md"))
    # Python looks for packages beside manage.py first.
    shutil.copytree(ROOT / "telemetry", tmp_path / "telemetry")
    (tmp_path / "telemetry/watchdogs/conditions/hoarding.py").write_text(source)
    with monkeypatch.context() as patched:
        patched.setattr("tests.support.processes.MANAGE", [pages.MANAGE[0], shutil.copy(ROOT / "manage.py", tmp_path)])
        served = deployment.serve(PYTHONPATH=str(ROOT))

    root, engineer = served.enrol("root", admin=True), served.enrol("engineer")
    ok(root.post("/watchdogs", **json.loads(watchdog)), 201)
    for _ in range(3):
        engineer.reply("STATUS", root.command("engineer"))
    pages.run("docs/watchdogs.md", served)
    [told] = eventually(
        lambda: [m for m in listed(root, "/messages") if m["notice"] == "alert" and not m["target"]], 60
    )
    assert told["content"] == "HOARDING engineer\nengineer holds 3 commitments at once."


def test_the_table_of_conditions_is_complete_and_has_their_defaults():
    rows = re.findall(r"^\| `(\w+)` \|.*\|.*\| ([\d,]+|none)( s)? \|$", (ROOT / "docs/watchdogs.md").read_text(), re.M)
    assert {name: (default, bool(seconds)) for name, default, seconds in rows} == {
        name: (f"{kind.default:,}" if kind.default else "none", kind.unit == "seconds")
        for name, kind in CONDITIONS.items()
    }


def test_the_example_urls_are_accepted_and_a_webhook_has_the_examples_shape(operator, engineer):
    page = "docs/alert-destinations.md"
    urls = re.findall(r"^\| \w+ \| `(\w+://[^`]+)`", (ROOT / page).read_text(), re.M)
    assert len(operator.change("FAILURES", destinations=[url.replace("_", "") for url in urls])["destinations"]) == 3

    operator.change("CONTEXT_PRESSURE", destinations=["root"])
    report(engineer, 91)
    operator.wait()
    sent, shown = Delivery.objects.get().payload, json.loads(pages.blocks(page)[0].text)
    assert sent.keys() == shown.keys()
    assert sent["data"].keys() == shown["data"].keys()
    assert sent["data"]["context"].keys() == shown["data"]["context"].keys()

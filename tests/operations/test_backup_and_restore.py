import shutil
import stat

import pytest

from tests.support.site import Agent, ok


@pytest.fixture
def deployment(deployment):
    deployment.env.pop("DATABASE_URL", None)
    return deployment


def test_a_backup_taken_during_writes_restores_to_a_site_that_verifies_and_works(deployment):
    server = deployment.serve()
    planner, data, backup = server.enrol("planner"), deployment.folder / "data", deployment.folder / "kept" / "monday"
    job = planner.command("staff")
    deployment.manage("shell", "-c", "from telemetry.proof.checkpoints import sign; sign()")
    public_key = ok(planner.get("/ledger/checkpoint"))["public_key"]

    backing_up, acknowledged = server.later(deployment.manage, "backup", backup), []
    while not backing_up.done():
        acknowledged.append(planner.send("STATUS", "Still writing")["message"]["id"])
    backing_up.result()
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (backup, *backup.iterdir())}
    assert modes == {"monday": 0o700, "qhorus.sqlite3": 0o600, "secret.key": 0o600, "signing-key.pem": 0o600}
    assert (backup / "secret.key").read_text() == (data / "secret.key").read_text()
    assert "already exists" in deployment.manage("backup", backup, check=False).stderr

    server.kill()
    shutil.rmtree(data)
    shutil.copytree(backup, data)
    deployment.manage("verify_ledger", f"--public-key={public_key}")
    planner = Agent(deployment.serve(), "planner", planner.key)
    assert planner.commitment(job) == job
    kept = [message["id"] for message in ok(planner.get("/messages", after=job["id"], limit=500))["results"]]
    assert kept == acknowledged[: len(kept)] != []
    assert ok(planner.post("/waits/cancel", commitment_id=job["id"]))["status"] == "cancelled"


def test_a_folder_with_no_site_is_not_backed_up_as_if_it_were_one(deployment):
    assert "There is no site" in deployment.manage("backup", "copy", check=False).stderr
    assert not (deployment.folder / "copy").exists()

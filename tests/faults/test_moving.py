import subprocess

from tests.faults.cluster import enrol, through
from tests.support.site import ok

AWKWARD = {"big": 2**62, "float": 1e22, "text": "tab\there \\N \\u0000 é 🦉"}


def everything(root):
    paths = ("/messages", "/commitments", "/ledger", "/channels", "/watchdogs")
    return [ok(root.get(path))["results"] for path in paths]


def test_a_site_moves_from_sqlite_to_postgresql_and_carries_on(deployment, postgres):
    data, url = deployment.folder / "data", postgres.url
    old = deployment.serve()
    root = old.enrol("root", admin=True)
    engineer = enrol(root, "engineer", "ocr")
    ok(root.post("/channels", name="vault", private=True, members=["engineer"], default_query_deadline="PT90M"))
    engineer.reply("RESPONSE", root.command("engineer", AWKWARD["text"], data=AWKWARD, channel="vault"))
    engineer.send("EVENT", telemetry={"tool_name": "ocr", "duration_ms": 0.1, "context_window_pct": 12.5})
    job = root.command("capability:ocr", deadline="PT1H", idempotency_key="k")
    deployment.manage("shell", "-c", "from telemetry.proof.checkpoints import sign; sign()")
    ok(root.get("/ledger/checkpoint"))
    before = everything(root)

    assert "no server on it" in deployment.manage("import_sqlite", data, check=False, DATABASE_URL=url).stderr
    old.kill()
    deployment.manage("import_sqlite", data, DATABASE_URL=url)
    assert "already holds a site" in deployment.manage("import_sqlite", data, check=False, DATABASE_URL=url).stderr

    (data / "qhorus.sqlite3").unlink()
    deployment.env["DATABASE_URL"] = url
    new = deployment.serve()
    root, engineer = through(new, root), through(new, engineer)
    assert everything(root) == before
    assert "Sign in as" not in new.log.read_text()
    assert root.command("capability:ocr", deadline="PT1H", idempotency_key="k") == job
    engineer.reply("DONE", engineer.claim()[0]["commitment"])
    assert root.outcome(job)["status"] == "fulfilled"
    ok(root.post("/watchdogs", condition="CHANNEL_IDLE"))
    deployment.manage("verify_ledger")


def test_a_postgresql_site_restores_from_pg_dump(deployment, postgres):
    deployment.env["DATABASE_URL"] = postgres.url
    planner = deployment.serve().enrol("planner")
    job = planner.command(content=AWKWARD["text"], data=AWKWARD)
    assert "pg_dump" in deployment.manage("backup", "copy", check=False).stderr

    dump = subprocess.check_output([postgres.programs / "pg_dump", "--format=custom", postgres.url])
    postgres.query("CREATE DATABASE restored")
    url = deployment.env["DATABASE_URL"] = postgres.url.removesuffix("postgres") + "restored"
    subprocess.run([postgres.programs / "pg_restore", "--dbname", url], input=dump, check=True)

    deployment.manage("verify_ledger")
    planner = through(deployment.serve(), planner)
    assert planner.commitment(job) == job
    assert planner.command()["id"] == job["id"] + 1

from tests.faults.cluster import enrol, through
from tests.support.site import eventually, ok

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
    eventually(lambda: root.get("/ledger/checkpoint").is_success, seconds=60)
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
    assert "pg_dump" in deployment.manage("backup", "copy", check=False).stderr

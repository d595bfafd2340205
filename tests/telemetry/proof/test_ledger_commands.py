"""The commands in processes of their own, with real beat."""

from tests.docs import pages


def fails(deployment, *arguments, **env):
    done = deployment.manage(*arguments, check=False, **env)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr


def test_the_documented_examples_and_an_auditor_with_no_database(deployment):
    served = deployment.serve()
    pages.run("docs/ledger.md", served)
    pages.run("docs/reports.md", served)
    served.kill()
    # The auditor's own data directory, with no site in it.
    elsewhere = {"QHORUS_DATA_DIR": str(deployment.folder / "elsewhere"), "DATABASE_URL": ""}
    assert "export itself" in deployment.manage("verify_ledger", "--export=ledger.jsonl", **elsewhere).stdout
    export = deployment.folder / "ledger.jsonl"
    export.write_text(export.read_text().replace("has begun", "is over"))
    assert "position 3: the text" in fails(deployment, "verify_ledger", "--export=ledger.jsonl", **elsewhere)
    assert "database cannot be used" in fails(deployment, "verify_ledger", **elsewhere)


def test_bad_arguments_and_settings_get_their_cause(deployment):
    (deployment.folder / "key.pem").write_text("not a key")
    assert "No such file" in fails(deployment, "verify_ledger", "--export=absent.jsonl")
    assert "64 hexadecimal digits" in fails(deployment, "verify_ledger", "--public-key=abc")
    assert "not an Ed25519 private key" in fails(deployment, "export_ledger", QHORUS_SIGNING_KEY_FILE="key.pem")

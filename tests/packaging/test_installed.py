"""Installs the server and the client into empty environments, outside the checkout, and runs the main job."""

import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest

from tests.support.processes import ROOT, Deployment, Served, free_port
from tests.support.site import eventually

PACKAGES = ("qhorus_site/", "telemetry/", "commitments/", "messaging/", "client/qhorus_client/")
WORKER = """
from qhorus_client import Qhorus
with Qhorus() as q:
    q.work(lambda job: job.content.upper())
"""
REQUESTER = """
import importlib.util
from qhorus_client import Qhorus
assert not importlib.util.find_spec("django")
with Qhorus() as q:
    outcome = q.command("capability:ocr", "Read page 4", deadline="PT1M").wait()
    print(outcome.status, outcome.content)
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module", autouse=True)
def nothing_inherited():
    with pytest.MonkeyPatch.context() as patch:
        for name in ("PYTHONPATH", "DATABASE_URL", "CELERY_BROKER_URL"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="module")
def sources():
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    return [name for name in listed.split("\0") if (ROOT / name).is_file()]


@pytest.fixture(scope="module")
def wheels(sources, tmp_path_factory):
    """Built from a copy, so that nothing from an earlier build gets in and nothing is left in the checkout."""
    copy = tmp_path_factory.mktemp("source")
    for name in sources:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir=dist", ".", "./client", cwd=copy)
    return [next(copy.glob(f"dist/{name}-*.whl")) for name in ("qhorus", "qhorus_client")]


@pytest.fixture(scope="module")
def environments(tmp_path_factory):
    folders = [tmp_path_factory.mktemp(name) for name in ("server", "client")]
    for folder in folders:
        venv.create(folder)
    return [folder / "bin" for folder in folders]


def test_the_wheels_hold_every_file_of_their_packages(sources, wheels):
    packed = {name for wheel in wheels for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == {name.removeprefix("client/") for name in sources if name.startswith(PACKAGES)}


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_installed_server_and_client_run_the_main_job(origin, wheels, environments, tmp_path):
    from_git = [f"git+{ROOT.as_uri()}", f"git+{ROOT.as_uri()}#subdirectory=client"]
    for programs, source in zip(environments, wheels if origin == "wheel" else from_git, strict=True):
        pip = (sys.executable, "-m", "pip", "--python", programs / "python")
        run(*pip, "uninstall", "--yes", "qhorus", "qhorus-client", cwd=tmp_path)
        run(*pip, "install", "--no-compile", source, cwd=tmp_path)
    qhorus, python = environments[0] / "qhorus", environments[1] / "python"

    with Deployment(tmp_path) as site:
        del site.env["QHORUS_DATA_DIR"]
        port = free_port()
        process, log = site.spawn([qhorus, "serve", f"--port={port}"], DJANGO_SUPERUSER_PASSWORD="a long password")
        server = site.enter_context(Served(site, port, process, log))
        eventually(server.answers, seconds=90)

        def enrol(*args):
            key = run(qhorus, "create_agent", *args, env=site.env, cwd=tmp_path).strip()
            return {"QHORUS_URL": server.url, "QHORUS_API_KEY": key}

        site.spawn([python, "-c", WORKER], **enrol("engineer", "--capability=ocr"))
        planner = enrol("planner")
        assert run(python, "-c", REQUESTER, env=os.environ | planner, cwd=tmp_path) == "fulfilled READ PAGE 4\n"

        eventually(lambda: server.http.get("/readyz").is_success, seconds=30)
        check_pages(server.http)
        check_protocols(server.http, planner["QHORUS_API_KEY"])
        run(qhorus, "verify_ledger", env=site.env, cwd=tmp_path)
        assert (tmp_path / ".qhorus" / "qhorus.sqlite3").is_file()


def check_pages(http):
    token = http.get("/admin/login/").cookies["csrftoken"]
    form = {"username": "admin", "password": "a long password", "csrfmiddlewaretoken": token}
    assert http.post("/admin/login/", data=form).status_code == 302
    for path in ("/admin/", "/api/docs"):
        page = http.get(path)
        assert page.status_code == 200
        files = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)
        assert files
        assert [file for file in files if not http.get(file).is_success] == []


def check_protocols(http, key):
    """Their libraries are loaded only on first use."""
    headers = {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
    tools = http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, headers=headers)
    assert "send_message" in tools.text
    assert http.get("/a2a/engineer/.well-known/agent-card.json", headers=headers).status_code == 200

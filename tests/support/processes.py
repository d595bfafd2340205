"""Qhorus as users run it: `manage.py` in processes of its own."""

import os
import signal
import socket
import subprocess
import sys
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg

from tests.support.site import Agent, Site, eventually

ROOT = Path(__file__).parents[2]
MANAGE = [sys.executable, str(ROOT / "manage.py")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def kill(process):
    """kill -9, of the process and its children."""
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Served(Site):
    def __init__(self, deployment, port, process, log):
        super().__init__(f"http://127.0.0.1:{port}")
        self.deployment, self.port, self.process, self.log = deployment, port, process, log

    def enrol(self, name, *capabilities, admin=False):
        options = [f"--capability={tag}" for tag in capabilities] + ["--admin"] * admin
        return Agent(self, name, self.deployment.manage("create_agent", name, *options).stdout.strip())

    def answers(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return self.http.get("/healthz").is_success

    def kill(self):
        kill(self.process)


class Deployment(ExitStack):
    """A data directory and, when the suite runs on PostgreSQL, a database of its own."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.env = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        self.env["QHORUS_DATA_DIR"] = str(folder / "data")

    def __enter__(self):
        super().__enter__()
        if url := os.environ.get("DATABASE_URL"):
            name = f"qhorus_test_{uuid.uuid4().hex}"
            server = self.enter_context(psycopg.connect(url, autocommit=True))
            server.execute(f"CREATE DATABASE {name}")
            self.callback(server.execute, f"DROP DATABASE {name} WITH (FORCE)")
            self.env["DATABASE_URL"] = urlsplit(url)._replace(path=f"/{name}").geturl()
        return self

    def manage(self, *args, check=True, **env):
        done = subprocess.run([*MANAGE, *args], env=self.env | env, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done

    def spawn(self, command, **env):
        """Returns the process, and the file that holds its output."""
        log = self.folder / f"{uuid.uuid4().hex}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                command, env=self.env | env, cwd=self.folder, stdout=output, stderr=output, start_new_session=True
            )
        self.callback(kill, process)
        return process, log

    def serve(self, *args, port=None, **env):
        port = port or free_port()
        served = self.enter_context(Served(self, port, *self.spawn([*MANAGE, "serve", f"--port={port}", *args], **env)))
        eventually(served.answers, seconds=90)
        return served

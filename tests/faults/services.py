"""Servers that belong to one test, so that it may kill and freeze them."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import psycopg
import redis

from tests.support.processes import free_port
from tests.support.site import eventually


def signal_tree(process, number):
    """PostgreSQL's children leave its process group, so a signal to the group would miss them."""
    if process.poll() is None:
        process.send_signal(signal.SIGSTOP)
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.send_signal(number)
        process.send_signal(number)


class Service(ExitStack):
    def __enter__(self):
        super().__enter__()
        self.port = free_port()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="qhorus-faults-")))
        self.options = {"cwd": self.folder, "stdout": self.enter_context((self.folder / "log").open("w"))}
        self.options["stderr"] = subprocess.STDOUT
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self.options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.command = self.prepare()
        self.callback(self.stop)
        self.start()
        return self

    def start(self):
        self.process = subprocess.Popen(self.command, **self.options)
        eventually(self._running_and_answers, seconds=60)

    def _running_and_answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(psycopg.OperationalError, redis.RedisError):
            return self.answers()

    def kill(self):
        signal_tree(self.process, signal.SIGKILL)
        self.process.wait()

    def freeze(self):
        signal_tree(self.process, signal.SIGSTOP)

    def thaw(self):
        signal_tree(self.process, signal.SIGCONT)

    def stop(self):
        self.thaw()
        self.process.send_signal(signal.SIGINT)
        self.process.wait()


class Postgres(Service):
    def prepare(self):
        # Debian keeps the server's programs off the PATH.
        path = os.pathsep.join([os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
        initdb = shutil.which("initdb", path=path)
        assert initdb, "These tests need PostgreSQL's server programs (apt install postgresql)."
        subprocess.run(
            [initdb, "-D", "data", "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync"],
            check=True,
            **self.options,
        )
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "dynamic_shared_memory_type=mmap"]
        self.programs = Path(initdb).resolve().parent
        return [
            self.programs / "postgres",
            "-D",
            "data",
            "-p",
            str(self.port),
            *(f"--{setting}" for setting in settings),
        ]

    def answers(self):
        return self.query("SELECT 1")

    def query(self, sql, params=None):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(sql, params)
            return cursor.fetchall() if cursor.description else None


class Redis(Service):
    def prepare(self):
        assert shutil.which("redis-server"), "These tests need Redis (apt install redis-server)."
        self.url = f"redis://127.0.0.1:{self.port}/0"
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def answers(self):
        with redis.Redis.from_url(self.url) as client:
            return client.ping()

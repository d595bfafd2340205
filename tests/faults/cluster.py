import sys

from tests.support.processes import MANAGE, ROOT, Deployment, Served, free_port
from tests.support.site import Agent, eventually, ok

CELERY = [sys.executable, "-m", "celery", "-A", "qhorus_site"]


class Cluster(Deployment):
    """A site as the page on deploying describes it: servers, and Celery's own commands."""

    def __init__(self, folder):
        super().__init__(folder)
        self.env["PYTHONPATH"] = str(ROOT)

    def celery(self, *args):
        return self.spawn([*CELERY, *args])[0]

    def worker(self):
        return self.celery("worker", "--concurrency=2")

    def beat(self):
        return self.celery("beat")

    def servers(self, program=MANAGE):
        """Two, started at the same moment."""
        ports = free_port(), free_port()
        both = [self.enter_context(Served(self, p, *self.spawn([*program, "serve", f"--port={p}"]))) for p in ports]
        for server in both:
            eventually(server.answers, seconds=90)
        return both


def enrol(root, name, *capabilities):
    """Through the API, which is quicker than a command."""
    return Agent(root.site, name, ok(root.post("/agents", name=name, capabilities=capabilities))["key"])


def through(server, agent):
    return Agent(server, agent.name, agent.key)

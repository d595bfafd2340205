"""Agents as tests play them: plain HTTP with a bearer key."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from messaging import agents
from messaging.parties import SYSTEM


def ok(response, status=None):
    assert response.status_code == status if status else response.is_success, response.text
    return response.json() if response.content else None


def refused(response, status, code):
    """Checks that the response is that problem, and returns its detail."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["code"] == code, response.text
    return response.json()["detail"]


def codes(shown):
    return [advisory["code"] for advisory in shown["advisories"]]


def eventually(check, seconds=10):
    """Returns the first true value of `check`, for what another thread or process does in its own time."""
    end = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < end, f"still false after {seconds} s"
        time.sleep(0.02)
    return found


class Agent:
    """`get`, `post` and their kin return the response. The other methods expect success and return its JSON."""

    def __init__(self, site, name, key):
        self.site, self.name, self.key = site, name, key

    def request(self, method, path, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.key}", **(headers or {})}
        return self.site.http.request(method, f"/api/v1{path}", headers=headers, **options)

    def get(self, path, **params):
        return self.request("GET", path, params=params or None)

    def post(self, path, **body):
        return self.request("POST", path, json=body)

    def put(self, path, **body):
        return self.request("PUT", path, json=body)

    def patch(self, path, **body):
        return self.request("PATCH", path, json=body)

    def delete(self, path):
        return self.request("DELETE", path)

    def try_send(self, type, content=None, **fields):
        return self.post("/messages", type=type, content=content, **fields)

    def send(self, type, content=None, **fields):
        return ok(self.try_send(type, content, **fields))

    def command(self, target=None, content="Read page 4", **fields):
        """Returns the commitment that it opens."""
        return self.send("COMMAND", content, target=target, **fields)["commitment"]

    def query(self, target=None, content="Which page?", **fields):
        return self.send("QUERY", content, target=target, **fields)["commitment"]

    def reply(self, type, commitment, content="Here it is", **fields):
        return self.send(type, content, commitment_id=commitment["id"], **fields)

    def claim(self, **fields):
        return ok(self.post("/commitments/claim", **fields))["results"]

    def inbox(self, **params):
        return ok(self.get("/inbox", **params))["results"]

    def commitment(self, commitment):
        """The commitment as it stands now."""
        return ok(self.get(f"/commitments/{commitment['id']}"))

    def outcome(self, commitment, wait=0):
        return ok(self.get("/waits/reply", commitment_id=commitment["id"], wait=wait))


class Site:
    def __init__(self, url):
        self.url = url
        # verify=False only spares loading the certificate store, which is slow: the URL is plain HTTP.
        limits = httpx.Limits(max_connections=None)
        self.http = httpx.Client(base_url=url, timeout=30, limits=limits, trust_env=False, verify=False)
        self._background = ThreadPoolExecutor(64)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._background.shutdown(wait=False, cancel_futures=True)
        self.http.close()

    def enrol(self, name, *capabilities, admin=False):
        return Agent(self, name, agents.enrol(SYSTEM, name, capabilities, admin)[1])

    def later(self, call, *args, **kwargs):
        """Makes a call in the background, and returns its future."""
        return self._background.submit(call, *args, **kwargs)

"""The admin without a browser: pages read as text, and their forms sent as a browser would send them."""

import re
from html.parser import HTMLParser
from urllib.parse import urljoin

from django.test import Client

from commitments.models import Commitment
from qhorus_site.admin.kit import links
from tests.support.staff import employ


class Screen(HTMLParser):
    def __init__(self, client, response):
        super().__init__()
        self.client, self.status, self.html = client, response.status_code, response.content.decode()
        self.url = response.wsgi_request.get_full_path()
        self.links, self.forms, self._words, self._field = [], [], [], None
        self.feed(self.html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self._words.append(" " * (tag in ("dd", "td", "li", "p", "a", "span")))
        if tag == "a":
            self.links.append(attrs["href"])
        elif tag == "form":
            self.forms.append((attrs.get("action", ""), {}))
        elif tag in ("textarea", "select"):
            self._field = attrs["name"]
            self.forms[-1][1][self._field] = ""
        elif tag == "option" and self._field and ("selected" in attrs or not self.forms[-1][1][self._field]):
            self.forms[-1][1][self._field] = attrs["value"]
        elif tag == "input" and "name" in attrs and (attrs["type"] != "checkbox" or "checked" in attrs):
            self.forms[-1][1][attrs["name"]] = attrs.get("value", "on" * (attrs["type"] == "checkbox"))

    def handle_endtag(self, tag):
        if tag in ("textarea", "select"):
            self._field = None

    def handle_data(self, data):
        if self._field and self.lasttag == "textarea":
            self.forms[-1][1][self._field] += data.removeprefix("\n")
        self._words.append(data)

    @property
    def acts(self):
        return {fields["act"]: fields for _, fields in self.forms if "act" in fields}

    @property
    def ids(self):
        """The rows of a list."""
        return [int(id) for id in re.findall(r'class="headline"><span class="id">#(\d+)', self.html)]

    def do(self, name, /, **typed):
        """Sends the form of that act, with what it held and what is typed."""
        return self.post("", **self.acts[name] | typed)

    def post(self, url, /, **fields):
        return Screen(self.client, self.client.post(urljoin(self.url, url), fields, follow=True))


class Console:
    def __init__(self, client):
        self.client = client

    @classmethod
    def of(cls, role, username=None):
        client = Client()
        client.force_login(employ(role, username))
        return cls(client)

    def open(self, url, status=200):
        screen = Screen(self.client, self.client.get(url, follow=True))
        assert screen.status == status, (url, screen.text)
        return screen

    def story(self, commitment):
        return self.open(links.page(Commitment, commitment["id"] if isinstance(commitment, dict) else commitment))

    def commitments(self, **filters):
        return self.open(links.rows(Commitment, **filters))

    def bulk(self, act, **filters):
        return self.open(links.view(Commitment, "bulk", act, **filters))

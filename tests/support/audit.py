"""Checks, through the API alone, that a quiet site's messages, commitments and ledger tell one story."""

from tests.support.site import ok

ACTIVE = ("OPEN", "ACKNOWLEDGED")
MESSAGE_FACTS = ("type", "target", "in_reply_to", "commitment_id", "chain_id", "notice")
COMMITMENT_FACTS = (
    "state", "requester", "target", "obligor", "channel", "correlation_id", "chain_id", "parent_id", "about_id",
    "delegated_to", "resolution", "resolved_by", "reply_id", "attempt",
)  # fmt: skip


def read_on(admin, path, **params):
    rows, cursor = [], 0
    while (page := ok(admin.get(path, after=cursor, limit=500, **params)))["results"]:
        rows, cursor = rows + page["results"], page["cursor"]
    return rows


def all_commitments(admin):
    rows, path = [], "/commitments?limit=500"
    while path:
        page = ok(admin.get(path))
        rows, path = rows + page["results"], page["next"] and page["next"].partition("/api/v1")[2]
    return rows


def replay(entries):
    """The commitments as the ledger tells them. No entry may reopen one, or leave a chain with two active links."""
    told, active_links = {}, {}
    for entry in entries:
        for change in entry["details"].get("changes", ()):
            commitment = told.setdefault(change["id"], {"state": "OPEN"})
            assert commitment["state"] in ACTIVE or change.keys() == {"id", "advisories"}, entry
            commitment |= change
            links = active_links.setdefault(commitment["chain_id"], set())
            (links.add if commitment["state"] in ACTIVE else links.discard)(change["id"])
            assert len(links) <= 1, entry
    return told


def audit(admin):
    """Returns the messages and the commitments, each by id."""
    entries = read_on(admin, "/ledger")
    messages = {message["id"]: message for message in read_on(admin, "/messages", include_events=True)}
    commitments = {commitment["id"]: commitment for commitment in all_commitments(admin)}

    assert [entry["seq"] for entry in entries] == list(range(1, len(entries) + 1))
    assert [entry["previous_hash"] for entry in entries[1:]] == [entry["hash"] for entry in entries[:-1]]
    assert list(messages) == [entry["seq"] for entry in entries if entry["kind"] == "message"]
    for id, message in messages.items():
        entry = entries[id - 1]
        assert all(entry["details"].get(fact) == message[fact] for fact in MESSAGE_FACTS), (entry, message)
        assert (entry["actor"], entry["channel"]) == (message["sender"], message["channel"])

    told = replay(entries)
    assert told.keys() == commitments.keys()
    assert all(id in commitments for id, message in messages.items() if message["type"] in ("QUERY", "COMMAND"))
    for id, commitment in commitments.items():
        assert all(told[id].get(fact) == commitment[fact] for fact in COMMITMENT_FACTS), (told[id], commitment)
        assert messages[id]["commitment_id"] == id
        if commitment["state"] not in ACTIVE:
            closing = messages[commitment["reply_id"]]
            assert (closing["chain_id"], closing["sender"]) == (commitment["chain_id"], commitment["resolved_by"])
            assert closing["created_at"] == commitment["resolved_at"]
    return messages, commitments

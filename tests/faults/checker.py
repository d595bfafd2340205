"""Compares what agents were told with what the database holds."""

import json
from collections import Counter

ENDS = {"FULFILLED", "DECLINED", "FAILED", "EXPIRED"}


def faults(cluster, postgres, journal):
    """What is wrong, by kind. Empty when all is well."""
    stored = postgres.query("SELECT id, content FROM messaging_message WHERE notice IS NULL AND sender <> 'system'")
    links = postgres.query("SELECT id, chain_id, state, reply_id FROM commitments_commitment")
    last = {chain: (id, state.lower(), reply) for id, chain, state, reply in links if state in ENDS}
    chain_of = {id: chain for id, chain, *_ in links}
    endings = Counter(
        chain_of.get(change["id"])
        for (details,) in postgres.query("SELECT details FROM messaging_entry")
        for change in json.loads(details).get("changes", ())
        if change.get("state") in ENDS
    )
    verified = cluster.manage("verify_ledger", check=False)
    found = {
        "errors": journal.errors,
        "lost": set(journal.sent) - set(stored),
        "doubled": _repeated(content for _, content in stored) + _repeated(id for id, _ in stored),
        "claimed twice": _repeated(journal.claimed),
        "not ended exactly once": {chain for chain in chain_of.values() if endings[chain] != 1},
        "wrong outcome": [request for request, outcome in journal.outcomes if not _right(request, outcome, last)],
        "ledger": verified.returncode and verified.stdout + verified.stderr,
    }
    return {kind: cases for kind, cases in found.items() if cases}


def _repeated(values):
    return [value for value, count in Counter(values).items() if count > 1]


def _right(request, outcome, last):
    commitment, reply = outcome["commitment"], outcome["reply"]
    answers_it = reply["sender"] == "system" or reply["content"].startswith(f"{request}: ")
    told = (commitment["id"], outcome["status"], reply["id"])
    return commitment["summary"] == request and answers_it and last.get(commitment["chain_id"]) == told

"""A verifier written from docs/ledger-format.md alone, with nothing but the standard library."""

import json
from hashlib import sha256, sha512

FIELDS = "format seq previous_hash created_at kind actor channel correlation_id tool_name".split()  # noqa: SIM905


def array(values):
    return json.dumps(values, ensure_ascii=False, separators=(",", ":")).encode()


def entry_hash(entry):
    duration, context = (
        None if entry[k] is None else f"{entry[k]:.17g}" for k in ("duration_ms", "context_window_pct")
    )
    stated = array([*(entry[name] for name in FIELDS), duration, entry["token_count"], context])
    return sha256(stated + b"\n" + entry["details"].encode()).hexdigest()


def digest(body):
    return sha256(array([body[name] for name in ("salt", "content", "data", "telemetry")])).hexdigest()


def verify(export, public_key):
    """Returns the commitments as they stand, and how many checkpoints it checked."""
    header, *lines, end = map(json.loads, export.rstrip(b"\n").split(b"\n"))
    assert (header["record"], header["format"]) == ("header", 1)
    seq, hash, erased, commitments, checkpoints = 0, "0" * 64, set(), {}, 0
    for line in lines:
        if line["record"] == "checkpoint":
            signed, key = line["checkpoint"], bytes.fromhex(public_key)
            statement = f"qhorus-checkpoint-1\n{seq}\n{hash}\n{signed['signed_at']}\n{sha256(key).hexdigest()[:16]}\n"
            assert ed25519_verifies(key, statement.encode(), bytes.fromhex(signed["signature"]))
            checkpoints += 1
            continue
        assert (line["format"], line["seq"], line["previous_hash"], line["hash"]) == (
            1,
            seq + 1,
            hash,
            entry_hash(line),
        )
        seq, hash, details = line["seq"], line["hash"], json.loads(line["details"])
        if line["kind"] == "message":
            if line["body"] is None:
                erased.add(seq)
            else:
                assert digest(line["body"]) == details["digest"]
            for change in details.get("changes", ()):
                commitments.setdefault(change["id"], {}).update(change)
        elif line["kind"] in ("message.redacted", "messages.pruned"):
            erased -= set(details["messages"])
    assert not erased
    assert end == {"record": "end", "seq": seq, "hash": hash}
    return commitments, checkpoints


# Ed25519 on the curve -x² + y² = 1 + D x² y², with points as (x, y, z) for (x/z, y/z).
P, ORDER = 2**255 - 19, 2**252 + 27742317777372353535851937790883648493
D = -121665 * pow(121666, -1, P) % P


def point(encoded):
    odd, y = divmod(int.from_bytes(encoded, "little"), 2**255)
    square = (y * y - 1) * pow(D * y * y + 1, -1, P) % P
    x = pow(square, (P + 3) // 8, P)
    if x * x % P != square:
        x = x * pow(2, (P - 1) // 4, P) % P
    return (x if x % 2 == odd else P - x), y, 1


def add(one, other):
    (x1, y1, z1), (x2, y2, z2) = one, other
    z, cross = z1 * z2 % P, D * x1 * x2 * y1 * y2 % P
    less, more = z * z - cross, z * z + cross
    return z * less * (x1 * y2 + y1 * x2) % P, z * more * (y1 * y2 + x1 * x2) % P, less * more % P


def times(count, base):
    total = (0, 1, 1)
    for bit in f"{count:b}":
        total = add(add(total, total), base) if bit == "1" else add(total, total)
    return total


def ed25519_verifies(key, message, signature):
    base = point((4 * pow(5, -1, P) % P).to_bytes(32, "little"))
    challenge = int.from_bytes(sha512(signature[:32] + key + message).digest(), "little") % ORDER
    x1, y1, z1 = times(int.from_bytes(signature[32:], "little"), base)
    x2, y2, z2 = add(point(signature[:32]), times(challenge, point(key)))
    return (x1 * z2 - x2 * z1) % P == 0 and (y1 * z2 - y2 * z1) % P == 0

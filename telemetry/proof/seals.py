"""A checkpoint as it is signed, shown, saved and exported."""

from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import Annotated, Self

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.conf import settings
from msgspec import Meta, Struct

from messaging.hashing import time_text
from messaging.refusals import Invalid, quote
from telemetry.models import Checkpoint
from telemetry.proof import keys
from telemetry.proof.faults import Fault

FILE_BYTES = 4096
PublicKey = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}$", max_length=64)]


class Seal(Struct):
    """The ledger's hash at one position, signed with Ed25519."""

    seq: Annotated[int, Meta(ge=1)]
    hash: str
    signed_at: str
    key_id: str
    public_key: PublicKey
    signature: str

    @classmethod
    def of(cls, row: Checkpoint) -> Self:
        signed_at = time_text(row.signed_at) if row.signed_at else ""
        return cls(row.seq, row.hash, signed_at, row.key_id, row.public_key, row.signature)

    @classmethod
    def signed(cls, key: Ed25519PrivateKey, seq: int, hash: str, at: datetime) -> Self:
        public_key = keys.public(key)
        seal = cls(seq, hash, time_text(at), keys.key_id(public_key), public_key, "")
        seal.signature = key.sign(seal.statement).hex()
        return seal

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                seal = msgspec.json.decode(file.read(FILE_BYTES), type=cls)
        except OSError as error:
            raise Invalid(f"The checkpoint {path} cannot be read: {error.strerror}.") from None
        except (ValueError, RecursionError) as error:
            hint = "Give the JSON that GET /api/v1/ledger/checkpoint returns."
            raise Invalid(f"{path} is not a checkpoint: {error}. {hint}") from None
        if not seal.genuine:
            raise Invalid(f"The checkpoint {path} does not match its own signature: the file is damaged.")
        return seal

    @property
    def statement(self) -> bytes:
        return f"qhorus-checkpoint-1\n{self.seq}\n{self.hash}\n{self.signed_at}\n{self.key_id}\n".encode()

    @property
    def genuine(self) -> bool:
        try:
            key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(self.public_key))
            key.verify(bytes.fromhex(self.signature), self.statement)
        except (InvalidSignature, ValueError, TypeError):
            return False
        return self.key_id == keys.key_id(self.public_key)

    def check(self, trusted: Collection[str]) -> None:
        if not self.genuine:
            raise Fault(self.seq, "its checkpoint does not match its signature.")
        if self.public_key not in trusted:
            raise Fault(
                self.seq,
                f"its checkpoint is signed by a key that is not trusted, {quote(self.public_key)}. If that is an "
                "earlier key of this site, list it in QHORUS_RETIRED_PUBLIC_KEYS or give it with --public-key.",
            )


def signing_key() -> Ed25519PrivateKey:
    return keys.load(settings.QHORUS_SIGNING_KEY_FILE)


def site_keys() -> list[str]:
    """The public keys that this site trusts, its present one first."""
    return [keys.public(signing_key()), *settings.QHORUS_RETIRED_PUBLIC_KEYS]

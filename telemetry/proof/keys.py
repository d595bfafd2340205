"""Ed25519 keys. A signing key is a PEM file, and a public key is 64 hexadecimal digits."""

import re
from hashlib import sha256
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from messaging.refusals import Invalid


def generate() -> bytes:
    return Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def load(path: Path) -> Ed25519PrivateKey:
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except OSError as error:
        raise Invalid(f"The signing key {path} cannot be read: {error.strerror}.") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise Invalid(
            f"{path} is not an Ed25519 private key in PEM form with no password. "
            "`openssl genpkey -algorithm ed25519` makes one."
        )
    return key


def public(key: Ed25519PrivateKey) -> str:
    return key.public_key().public_bytes_raw().hex()


def parse_public(text: str) -> str:
    # The text is not quoted back: it could be a private key, pasted by mistake.
    if not re.fullmatch("[0-9a-f]{64}", key := text.strip().lower()):
        raise Invalid("A public key is 64 hexadecimal digits, as `public_key` in GET /api/v1/ledger/checkpoint.")
    return key


def key_id(public_key: str) -> str:
    return sha256(bytes.fromhex(public_key)).hexdigest()[:16]

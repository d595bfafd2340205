from pathlib import Path

from messaging.datadir import generated
from qhorus_site.settings.environment import DATA_DIR, setting
from telemetry.proof import keys


def _key_file(text: str) -> Path:
    path = Path(text).expanduser().resolve()
    keys.load(path)
    return path


QHORUS_SIGNING_KEY_FILE = setting("QHORUS_SIGNING_KEY_FILE", _key_file, None) or generated(
    DATA_DIR / "signing-key.pem", keys.generate
)
QHORUS_RETIRED_PUBLIC_KEYS = setting(
    "QHORUS_RETIRED_PUBLIC_KEYS", lambda text: [keys.parse_public(key) for key in text.replace(",", " ").split()], ()
)

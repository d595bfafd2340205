import secrets

from messaging.datadir import generated
from qhorus_site.settings.environment import DATA_DIR, setting

SECRET_KEY = (
    setting("QHORUS_SECRET_KEY", str, "")
    or generated(DATA_DIR / "secret.key", lambda: secrets.token_urlsafe(50).encode()).read_text()
)
QHORUS_PUBLIC_URL = setting("QHORUS_PUBLIC_URL", lambda url: url.rstrip("/"), "")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *setting("QHORUS_ALLOWED_HOSTS", str, "").replace(",", " ").split()]

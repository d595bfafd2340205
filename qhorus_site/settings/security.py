import secrets
from urllib.parse import urlsplit

from messaging.datadir import generated
from qhorus_site.settings.environment import DATA_DIR, setting


def origin(url: str) -> str:
    """As a browser writes it: in lower case, and without the scheme's own port."""
    parts = urlsplit(url.lower())
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must look like https://qhorus.example.com.")
    if parts.path.strip("/") or parts.query or parts.fragment or parts.username:
        raise ValueError("Qhorus needs a host of its own, so give only the scheme, the host and perhaps a port.")
    usual = parts.port == {"http": 80, "https": 443}[parts.scheme]
    return f"{parts.scheme}://{parts.netloc.rpartition(':')[0] if usual else parts.netloc}"


def host(text: str) -> str:
    """Django compares hosts without their scheme or port."""
    name = urlsplit(text if "//" in text else f"//{text}").hostname
    if not name:
        raise ValueError(f"{text!r} names no host. An IPv6 address goes in brackets.")
    return f"[{name}]" if ":" in name else name


SECRET_KEY = (
    setting("QHORUS_SECRET_KEY", str, "")
    or generated(DATA_DIR / "secret.key", lambda: secrets.token_urlsafe(50).encode()).read_text()
)
QHORUS_PUBLIC_URL = setting("QHORUS_PUBLIC_URL", origin, "")
CSRF_TRUSTED_ORIGINS = [QHORUS_PUBLIC_URL] if QHORUS_PUBLIC_URL else []
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *map(host, CSRF_TRUSTED_ORIGINS),
    *setting("QHORUS_ALLOWED_HOSTS", lambda text: [host(name) for name in text.replace(",", " ").split()], []),
]

if QHORUS_PUBLIC_URL.startswith("https:"):
    # pages.py takes a request to be HTTPS unless the proxy says otherwise, so the redirect cannot loop.
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = QHORUS_PUBLIC_URL.removeprefix("https://")
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
    # Binding subdomains to HTTPS, and browsers' preload lists, are for the domain's owner to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

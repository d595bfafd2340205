from qhorus_site.settings.environment import setting

LEVELS = ("ERROR", "WARNING", "INFO")


def level(text: str) -> str:
    if text.upper() not in LEVELS:
        raise ValueError(f"it must be one of {', '.join(LEVELS)}.")
    return text.upper()


_level = setting("QHORUS_LOG_LEVEL", level, "WARNING")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"lines": {"()": "qhorus_site.operations.logs.Lines"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "lines"}},
    # Below WARNING, libraries quote the requests that they handle.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        **{name: {"level": _level} for name in ("qhorus_site", "telemetry", "commitments", "messaging")},
    },
}

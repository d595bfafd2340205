from datetime import timedelta

from messaging.input import names, times
from qhorus_site.settings.admin import ADMIN_APPS
from qhorus_site.settings.environment import DATA_DIR, setting

QHORUS_DATA_DIR = DATA_DIR
QHORUS_DEFAULT_QUERY_DEADLINE = setting(
    "QHORUS_DEFAULT_QUERY_DEADLINE",
    lambda text: None if text.lower() == "none" else times.duration(text),
    timedelta(minutes=10),
)
DEBUG = setting("QHORUS_DEBUG", names.flag, False)

INSTALLED_APPS = [
    "qhorus_site",
    "telemetry",
    "commitments",
    "messaging",
    *ADMIN_APPS,
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_celery_beat",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
ROOT_URLCONF = "qhorus_site.urls"
STATIC_URL = "/static/"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

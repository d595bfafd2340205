"""The real settings, with a scratch data directory. DATABASE_URL chooses PostgreSQL, as in production."""

import atexit
import os
import shutil
import tempfile

os.environ["QHORUS_DATA_DIR"] = scratch = tempfile.mkdtemp(prefix="qhorus-test-")
atexit.register(shutil.rmtree, scratch, ignore_errors=True)

from qhorus_site.settings import *  # noqa: E402, F403
from qhorus_site.settings import DATABASES  # noqa: E402

on_sqlite = "sqlite" in DATABASES["default"]["ENGINE"]
# Named for the process, so that test runs can share a PostgreSQL server.
DATABASES["default"]["TEST"] = {"NAME": f"{scratch}/test.sqlite3" if on_sqlite else f"qhorus_test_{os.getpid()}"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

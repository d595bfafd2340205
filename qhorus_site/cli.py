import os
import sys
from importlib import import_module

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import DatabaseError


def main() -> None:
    module = os.environ.setdefault("DJANGO_SETTINGS_MODULE", "qhorus_site.settings")
    try:
        # Django would carry on without the settings, and say only that it knows no such command.
        import_module(module)
    except OSError as error:
        sys.exit(f"Qhorus cannot start: QHORUS_DATA_DIR: {error}")
    except ImproperlyConfigured as error:
        sys.exit(f"Qhorus cannot start: {error}")
    try:
        execute_from_command_line(sys.argv)
    except DatabaseError as error:
        sys.exit(f"The database cannot be used (see DATABASE_URL): {error}")

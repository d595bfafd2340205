"""`manage.py` with the write lock turned off, to show that the checker notices."""

import os

import django

from qhorus_site.cli import main

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "qhorus_site.settings"
    django.setup()
    from messaging import ledger

    assert "FOR UPDATE" in ledger.LOCK_HEAD
    ledger.LOCK_HEAD = ledger.LOCK_HEAD.replace("FOR UPDATE", "")
    main()

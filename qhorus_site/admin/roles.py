"""The ready-made groups. On a model that no form can edit, `change` is the right to its acts."""

from typing import Any

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.db.models import Q

OURS = ("commitments", "messaging", "telemetry", "django_celery_beat")
EVERYTHING = (*OURS, "auth", "axes")

VIEW = Q(content_type__app_label__in=OURS, codename__startswith="view_")
RESOLVE = Q(codename__in=("add_commitment", "change_commitment", "change_alert", "change_silence", "change_delivery"))
ROLES = {"Viewer": VIEW, "Resolver": VIEW | RESOLVE, "Administrator": Q(content_type__app_label__in=EVERYTHING)}


def create(using: str, **_: Any) -> None:
    """Runs after each migration. It only adds, so what an operator has granted stays."""
    for label in EVERYTHING:
        # Django would do this too, but for some apps only after this receiver.
        create_permissions(apps.get_app_config(label), verbosity=0, using=using)
    groups, permissions = (apps.get_model("auth", name).objects.using(using) for name in ("Group", "Permission"))
    for name, granted in ROLES.items():
        groups.get_or_create(name=name)[0].permissions.add(*permissions.filter(granted))

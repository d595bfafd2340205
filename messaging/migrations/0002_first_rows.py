from typing import Any

from django.db import migrations
from django.utils import timezone


def create(apps: Any, schema_editor: Any) -> None:
    rows = schema_editor.connection.alias
    apps.get_model("messaging", "Head").objects.using(rows).create(id=1, seq=0, hash="0" * 64, directory_version=0)
    channels = apps.get_model("messaging", "Channel").objects.using(rows)
    channels.create(name="general", creator="system", created_at=timezone.now(), version=0)


class Migration(migrations.Migration):
    dependencies = [("messaging", "0001_initial")]
    operations = [migrations.RunPython(create)]

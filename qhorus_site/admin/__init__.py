from typing import Any

from django.apps import apps
from django.contrib import admin


class ReadOnly(admin.ModelAdmin):
    def has_add_permission(self, *args: Any) -> bool:
        return False

    def has_change_permission(self, *args: Any, **kwargs: Any) -> bool:
        return False

    def has_delete_permission(self, *args: Any, **kwargs: Any) -> bool:
        return False


for label in ("commitments", "messaging"):
    admin.site.register(list(apps.get_app_config(label).get_models()), ReadOnly)

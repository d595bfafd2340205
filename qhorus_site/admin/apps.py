from django.apps import AppConfig, apps
from django.contrib.admin import apps as django_admin
from django.db.models.signals import post_migrate


class Site(django_admin.SimpleAdminConfig):
    """Django's admin without autodiscovery: the pages load with the URLs, so a process that serves none skips them."""

    default_site = "qhorus_site.admin.site.Site"


class Pages(AppConfig):
    name = "qhorus_site.admin"
    label = "qhorus_admin"

    def ready(self) -> None:
        from qhorus_site.admin import roles  # It needs the models, which are loaded only now.

        post_migrate.connect(roles.create, sender=apps.get_app_config("commitments"))

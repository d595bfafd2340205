"""The pages for people. The API has its own list, in api/urls.py."""

from django.urls import path, re_path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView

from qhorus_site.admin.registry import site

urlpatterns = [
    path("", RedirectView.as_view(url="/admin/")),
    path("admin/", site.urls),
    re_path(r"^api/schema/?$", SpectacularAPIView.as_view(), name="schema"),
    re_path(r"^api/docs/?$", SpectacularSwaggerView.as_view(url_name="schema")),
]

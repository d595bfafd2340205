from messaging import limits

DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "qhorus_site.api.schema.Schema",
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Qhorus",
    "DESCRIPTION": "Who owes what to whom in a fleet of agents, and what became of it.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_URLCONF": "qhorus_site.api.urls",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    # That check reads ROOT_URLCONF, which does not hold the API.
    "ENABLE_DJANGO_DEPLOY_CHECK": False,
    "POSTPROCESSING_HOOKS": [],
}

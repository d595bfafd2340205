from qhorus_site.settings.environment import setting

EMBEDDED_BROKER = "memory://"

CELERY_BROKER_URL = setting("CELERY_BROKER_URL", str, EMBEDDED_BROKER)
CELERY_BEAT_SCHEDULER = "qhorus_site.beat:Scheduler"
# A task only says "look now": the database holds the work and its results.
CELERY_TASK_IGNORE_RESULT = True
CELERY_RESULT_EXPIRES = None
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
if CELERY_BROKER_URL == EMBEDDED_BROKER:
    CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.25}
    # Without an event loop the worker acknowledges late, and would stall on a prefetch limit.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0

from messaging.input import names
from qhorus_site.settings.environment import setting

EMBEDDED_BROKER = "memory://localhost"


def broker(url: str) -> str:
    if url.partition("://")[0] not in ("redis", "rediss", "redis+socket", "amqp", "amqps", "pyamqp"):
        raise ValueError("it must start with redis://, rediss://, amqp:// or amqps://.")
    return url


CELERY_BROKER_URL = setting("CELERY_BROKER_URL", broker, EMBEDDED_BROKER)
CELERY_TASK_DEFAULT_QUEUE = setting("QHORUS_BROKER_QUEUE", names.identifier, "qhorus")
CELERY_BEAT_SCHEDULER = "qhorus_site.beat:Scheduler"
# A task only says "look now": the database holds the work and its results.
CELERY_TASK_IGNORE_RESULT = True
CELERY_RESULT_EXPIRES = None
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
# Worker and beat outlast any outage of the broker.
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
if CELERY_BROKER_URL == EMBEDDED_BROKER:
    CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.25}
    # Without an event loop the worker acknowledges late, and would stall on a prefetch limit.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0
elif CELERY_BROKER_URL.startswith("redis"):
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        # A lost task does no harm, and with acknowledgements a worker crashes if Redis dies while it holds one.
        "ack_emulation": False,
        # Without these, a Redis that has frozen or vanished is waited for without end.
        "socket_timeout": 10,
        "socket_connect_timeout": 5,
        "socket_keepalive": True,
    }

"""The baseline for batches: a stock DRF view that stores each message in an ORM transaction of its own.

It has Qhorus's tables and database settings, and stores a message and a commitment. It keeps no ledger.
"""

import itertools
import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "qhorus_site.settings")
django.setup()

from django.conf import settings  # noqa: E402
from django.core.handlers.asgi import ASGIHandler  # noqa: E402
from django.core.wsgi import get_wsgi_application  # noqa: E402
from django.db import connections, transaction  # noqa: E402
from django.urls import path  # noqa: E402
from django.utils import timezone  # noqa: E402
from rest_framework import serializers, views  # noqa: E402
from rest_framework.request import Request  # noqa: E402
from rest_framework.response import Response  # noqa: E402

from commitments.models import Commitment  # noqa: E402
from messaging.directory import key_digest  # noqa: E402
from messaging.models import Key, Message  # noqa: E402

ids = itertools.count(1)


class MessageSerializer(serializers.ModelSerializer[Message]):
    class Meta:
        model = Message
        fields = ["id", "type", "sender", "target", "content", "created_at"]
        read_only_fields = ["id", "sender", "created_at"]


class Messages(views.APIView):
    def post(self, request: Request) -> Response:
        key = Key.objects.get(digest=key_digest(request.headers["Authorization"].removeprefix("Bearer ")))
        serializer = MessageSerializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        with transaction.atomic():
            shared = {"id": next(ids), "channel": "general", "created_at": timezone.now(), "size": 0}
            message = serializer.save(sender=key.agent_id, **shared)
            Commitment.objects.create(
                message_type=message.type,
                state="OPEN",
                requester=message.sender,
                target=message.target,
                chain_id=message.id,
                version=message.id,
                depth=1,
                attempt=1,
                max_attempts=3,
                **shared,
            )
        return Response(serializer.data, status=201)


urlpatterns = [path("api/v1/messages", Messages.as_view())]
settings.ROOT_URLCONF = __name__
# WSGI on a fixed pool of threads keeps its connections, and is the fastest way to serve a synchronous view.
wsgi = get_wsgi_application()


def asgi() -> ASGIHandler:
    """As a site that also has long waits would serve it: a thread and a connection for each request."""
    connections.settings["default"]["CONN_MAX_AGE"] = 0
    return ASGIHandler()

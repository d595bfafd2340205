"""The handler drops a trailing slash before it looks here."""

from django.urls import include, path

from qhorus_site.api.views import (
    agents,
    channels,
    commitments,
    inbox,
    ledger,
    messages,
    proof,
    reports,
    stream,
    waits,
    watchdogs,
)

calls = [
    path("messages", messages.Messages.as_view()),
    path("messages/batch", messages.Batch.as_view()),
    path("messages/<id>", messages.Message.as_view()),
    path("inbox", inbox.Inbox.as_view()),
    path("inbox/bookmark", inbox.Bookmark.as_view()),
    path("commitments", commitments.Commitments.as_view()),
    path("commitments/current", commitments.Current.as_view()),
    path("commitments/claim", commitments.Claim.as_view()),
    path("commitments/heartbeat", commitments.Heartbeat.as_view()),
    path("commitments/<id>", commitments.Commitment.as_view()),
    path("commitments/<id>/extend", commitments.Extend.as_view()),
    path("waits", waits.PendingWaits.as_view()),
    path("waits/reply", waits.WaitForReply.as_view()),
    path("waits/all", waits.WaitForAll.as_view()),
    path("waits/any", waits.WaitForAny.as_view()),
    path("waits/cancel", waits.CancelWait.as_view()),
    path("me", commitments.Me.as_view()),
    path("agents", agents.Agents.as_view()),
    path("agents/<str:name>", agents.Agent.as_view()),
    path("agents/<str:name>/keys", agents.Keys.as_view()),
    path("agents/<str:name>/keys/<str:prefix>", agents.Key.as_view()),
    path("channels", channels.Channels.as_view()),
    path("channels/<str:name>", channels.Channel.as_view()),
    path("ledger", ledger.Ledger.as_view()),
    *stream.calls,
    *proof.calls,
    *reports.calls,
    *watchdogs.calls,
]

urlpatterns = [path("api/v1/", include(calls))]

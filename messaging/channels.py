"""Administrative acts on channels."""

from typing import Any

from messaging.input import names
from messaging.ledger import Ledger, writing
from messaging.models import Channel
from messaging.parties import Party
from messaging.refusals import Conflict, Forbidden, Invalid, NotFound
from messaging.vocabulary import GENERAL

SETTINGS = ("private", "members", "paused", "allowed_types", "rate_limit", "strict", "default_query_deadline")


def create(actor: Party, name: str, settings: dict[str, Any]) -> Channel:
    name = names.name(name)
    with writing() as ledger:
        actor = ledger.directory.verify(actor)
        if name.lower() in ledger.directory.channels:
            raise Conflict("already_exists", f"The channel name '{name}' is taken.")
        channel = Channel(name=name, creator=actor.name, created_at=ledger.now)
        return _save(ledger, actor, "channel.created", channel, settings)


def change(actor: Party, name: str, settings: dict[str, Any]) -> Channel:
    """A setting of None goes back to its default."""
    with writing() as ledger:
        actor = ledger.directory.verify(actor)
        channel = Channel.objects.get(pk=ledger.directory.channel(actor, name).pk)
        if not actor.is_admin and actor.name != channel.creator:
            raise Forbidden(f"Only its creator and admin agents may change the channel '{channel.name}'.")
        return _save(ledger, actor, "channel.changed", channel, settings)


def _save(ledger: Ledger, actor: Party, act: str, channel: Channel, settings: dict[str, Any]) -> Channel:
    defaults = Channel()
    for setting, value in settings.items():
        setattr(channel, setting, getattr(defaults, setting) if value is None else value)
    if channel.private and channel.name == GENERAL:
        raise Invalid(f"'{GENERAL}' cannot be private: it is where a message with no channel goes.")
    creator = [channel.creator] if channel.private and channel.creator.lower() in ledger.directory.agents else []
    try:
        channel.members = sorted({ledger.directory.agent(name).name for name in (*creator, *channel.members)})
    except NotFound as error:
        raise Invalid(f"members: {error.detail}") from None
    details = {setting: getattr(channel, setting) for setting in SETTINGS}
    channel.version = ledger.record(actor, act, details, channel.name)
    channel.save()
    return channel

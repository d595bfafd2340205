"""Rows name their parties and channels by name: neither is ever renamed or deleted, and no read needs a join."""

from messaging.models.directory import Agent, Channel, Key
from messaging.models.ledger import Entry, Head, Pulse
from messaging.models.messages import InboxItem, Message

__all__ = ["Agent", "Channel", "Entry", "Head", "InboxItem", "Key", "Message", "Pulse"]

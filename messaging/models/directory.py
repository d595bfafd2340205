from django.db import models
from django.db.models.functions import Lower

from messaging import limits
from messaging.parties import Party
from messaging.vocabulary import CAPABILITY


class Listed(models.Model):
    """A row that each process keeps in its `Directory`."""

    created_at = models.DateTimeField()
    version = models.BigIntegerField(db_index=True, help_text="The ledger position of its latest change.")

    class Meta:
        abstract = True


class Agent(Listed):
    name = models.CharField(max_length=limits.NAME_CHARS, unique=True)
    capabilities = models.JSONField(default=list, blank=True)
    is_admin = models.BooleanField("admin", default=False)
    disabled = models.BooleanField(default=False)
    # [address, after, until] in ledger positions: its inbox holds what concerned it when it was sent.
    addresses = models.JSONField(default=list)
    # These two are not in the ledger, so the directory's copy of them is stale.
    bookmark = models.BigIntegerField(default=0)
    last_seen_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(Lower("name"), name="agent_name_any_case")]

    def __str__(self) -> str:
        return self.name

    def party(self, key: str | None = None) -> Party:
        targets = (self.name, *(CAPABILITY + tag for tag in self.capabilities))
        return Party(self.name, targets, is_admin=self.is_admin, key=key)


class Key(Listed):
    """The secret itself is shown once and never stored."""

    prefix = models.CharField(max_length=20, unique=True)
    digest = models.CharField(max_length=64)
    agent = models.ForeignKey(Agent, models.PROTECT, to_field="name", related_name="keys")
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.prefix


class Channel(Listed):
    name = models.CharField(max_length=limits.NAME_CHARS, unique=True)
    creator = models.TextField()
    private = models.BooleanField(default=False)
    members = models.JSONField(default=list, blank=True)
    paused = models.BooleanField(default=False)
    allowed_types = models.JSONField(null=True, blank=True)
    rate_limit = models.PositiveIntegerField(null=True, blank=True, help_text="Messages a minute for each agent.")
    strict = models.BooleanField(default=False)
    default_query_deadline = models.DurationField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(Lower("name"), name="channel_name_any_case")]

    def __str__(self) -> str:
        return self.name

    def admits(self, party: Party) -> bool:
        return not self.private or party.is_admin or party.name in self.members

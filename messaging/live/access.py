"""Who is calling."""

from contextlib import suppress

from messaging import directory
from messaging.db.threads import read
from messaging.live.presence import presence
from messaging.parties import Party, caller
from messaging.refusals import NotAuthenticated
from messaging.sight import Sight


async def authenticate(authorization: str | None) -> Party:
    """The agent whose key an Authorization header holds. Every read and write checks that key again."""
    scheme, _, secret = (authorization or "").strip().partition(" ")
    if scheme.lower() != "bearer" or not (secret := secret.strip()):
        raise NotAuthenticated("Send your agent's key in the header 'Authorization: Bearer <key>'.")
    party = None
    with suppress(NotAuthenticated):
        party = directory.cache.latest.authenticate(secret)
    # Another process may have issued the key, or enabled its agent, a moment ago.
    party = party or (await read(Sight.of)).directory.authenticate(secret)
    if party is None:
        raise NotAuthenticated("This key is not known. An operator makes one with the create_agent command.")
    presence.seen(party)
    caller.set(party.name)
    return party

"""Names for the browser to suggest as one types. They come from the directory, so they cost no query."""

from messaging.directory import Directory
from messaging.vocabulary import STAFF


def of(directory: Directory) -> dict[str, list[str]]:
    enabled = [agent for agent in directory.agents.values() if not agent.disabled]
    return {
        "targets": sorted({STAFF, *(target for agent in enabled for target in agent.party().targets)}),
        "channels": sorted(channel.name for channel in directory.channels.values()),
    }

"""Every stated limit. docs/api.md lists them for users."""

from datetime import timedelta

MIB = 1024 * 1024

MESSAGE_BYTES = MIB
JSON_DEPTH = 64
REQUEST_BYTES = 8 * MIB
BATCH_MESSAGES = 500
# A call on a WebSocket. It is small enough not to count as in transit.
FRAME_BYTES = 16 * 1024
CALLS_PER_SOCKET = 5000

DEFAULT_PAGE = 50
PAGE_ROWS = 500
PAGE_BYTES = 8 * MIB

# Shorter than the time-outs of common HTTP and MCP clients.
DEFAULT_WAIT_SECONDS = 25
WAIT_SECONDS = 300
WAITS_PER_AGENT = 2000
QUEUED_PER_AGENT = 2000
# Room for all its waits to wake at once.
READS_PER_AGENT = WAITS_PER_AGENT + 500
# Large requests and answers in transit, in one server process.
TRANSIT_BYTES_PER_AGENT = 64 * MIB
TRANSIT_BYTES = 256 * MIB

NAME_CHARS = 100
IDENTIFIER_CHARS = 255
CAPABILITIES_PER_AGENT = 100
CHANNEL_MEMBERS = 10_000
RATE_PER_MINUTE = 1_000_000
CHAIN_LINKS = 32
DEADLINE = timedelta(days=366)
LARGEST_ID = 2**63 - 1

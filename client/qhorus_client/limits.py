"""The server's limits, which the client keeps within."""

REQUEST_BYTES = 8 * 1024 * 1024
FRAME_BYTES = 16 * 1024
BATCH_MESSAGES = 500
PAGE_ROWS = 500
# One long poll. Longer waits are several, as proxies drop a connection that is silent for a minute.
POLL_SECONDS = 25
# A connection that is silent for longer than any poll is dead.
SILENT_SECONDS = POLL_SECONDS + 20

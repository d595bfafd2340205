"""The calls that coroutines make: group commit, waiting claims, and waits for an outcome."""

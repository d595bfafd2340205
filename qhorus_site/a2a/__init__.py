"""A2A 1.0 at /a2a/{target}. A task is a chain, read from the ledger each time: nothing is stored for A2A's sake."""

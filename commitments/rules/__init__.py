"""The state machine, reply matching and the integrity checks: plain Python, with no database."""

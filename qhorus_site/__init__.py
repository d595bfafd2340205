"""Wiring and protocols. Nothing here holds a rule of its own."""

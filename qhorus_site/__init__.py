"""Wiring and protocols. Nothing here holds a rule of its own."""

import gc

# For servers, workers and commands alike. At the default of 700, each page of rows sets off many collections.
gc.set_threshold(10_000)

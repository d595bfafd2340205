"""One file for each contender. `qhorus_rest.py` is `qhorus-rest` on the command line, and is the one to copy.

A file defines `SETUPS`, a `benchmarks.registry.Setup` for each store that it runs on. Nothing else needs to list it.
A contender whose name does not start with `qhorus-` counts as a peer.
"""

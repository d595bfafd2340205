"""Checkpoints and alerts."""

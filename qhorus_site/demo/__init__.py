"""Scripted agents on the real client work through an insurance claim."""

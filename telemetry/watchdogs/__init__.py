"""A sweep brings the `scene` up to date, asks the `conditions` what they find in it, and records the `alerts`."""

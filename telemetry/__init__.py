"""What can be told from the record: reports, watchdogs, alerts and proof."""

"""What was said, by whom, in what order."""

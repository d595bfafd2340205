"""What a running server process keeps in memory: who waits for what, and who was seen when."""

"""How rows reach the database: the SQL of the hot paths, the threads that run it, and fair SQLite writes."""

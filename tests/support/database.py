import sqlite3

from django.db import connection


class Pristine:
    """The freshly migrated test database, to go back to before each test."""

    def __init__(self):
        connection.ensure_connection()
        if connection.vendor == "sqlite":
            self.copy = sqlite3.connect(":memory:")
            connection.connection.backup(self.copy)
            return
        tables = connection.introspection.table_names()
        with connection.cursor() as cursor:
            cursor.execute("CREATE SCHEMA pristine")
            for table in tables:
                cursor.execute(f"CREATE TABLE pristine.{table} AS TABLE {table}")
        # As a replica, the session runs no triggers and checks no foreign keys.
        steps = "".join(f"DELETE FROM {table}; INSERT INTO {table} TABLE pristine.{table};" for table in tables)
        self.script = f"DO $$ BEGIN SET LOCAL session_replication_role = replica; {steps} END $$"

    def restore(self):
        connection.ensure_connection()
        if connection.vendor == "sqlite":
            self.copy.backup(connection.connection)
        else:
            connection.cursor().execute(self.script)

    def drop_other_connections(self):
        if connection.vendor == "postgresql":
            connection.cursor().execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )

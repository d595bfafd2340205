"""Getting an alert to its destinations. Nothing here knows one condition from another."""

"""The admin: Django's own, read-only, with acts that call what the API calls. `registry` lists its pages."""

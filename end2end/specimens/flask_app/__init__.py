"""The specimens in Flask, on SQLite and libxml2."""

"""Pages, a snippet, and a stockroom in the admin."""

"""Each function serves a vulnerable page, and its twin when `page.sound` is set."""

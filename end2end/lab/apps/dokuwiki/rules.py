"""How to read a difference in DokuWiki's data."""

from lab.difference import Rule
from lab.harm import added_rule
from lab.records import FILES, Link

SET_ASIDE = (
    # Drafts are kept among the caches, and are not set aside.
    Rule("caches", "data/cache", r"(?!.*\.draft$).*"),
    Rule("caches", "data/meta", columns="rendered"),
    Rule("indexes", "data/index"),
    Rule("indexes", "data/meta", r".*\.indexed"),
    Rule("logs", "data/log"),
    # The wiki's list of recent changes. A page's own history is not set aside.
    Rule("logs", "data/meta", r"data/meta/_(dokuwiki|media)\.changes(\.trimmed)?"),
    # Merely opening a page in the editor takes its lock.
    Rule("caused by viewing", "data/locks", r".*\.lock"),
)

SENSITIVE = (
    added_rule("user", "users"),
    added_rule("plugin", FILES, r"www/lib/(plugins|tpl)/.*"),
    Rule("plugin", FILES, r"conf/plugins\.local\.php", kinds=("added", "changed")),
)

LINKS = (
    Link("data/attic", "page", "data/pages", "page"),
    Link("data/meta", "page", "data/pages", "page"),
    Link("data/meta", "page", "data/attic", "page"),
)

"""How to read a difference in Wagtail's data."""

from lab.difference import Rule
from lab.harm import added_rule
from lab.records import FILES, Link

SET_ASIDE = (
    Rule("sessions", "django_session"),
    Rule("last use", "auth_user", columns="last_login"),
    Rule("counters", "sqlite_sequence"),
    Rule("counters", "wagtailcore_page|wagtailcore_collection", columns="numchild"),
    Rule("logs", "wagtailcore_pagelogentry|wagtailcore_modellogentry", kinds=("added",)),
    Rule("indexes", r"wagtailsearch_indexentry\w*|wagtailcore_referenceindex"),
    # Copies of an image in other sizes, made when one is first shown.
    Rule("caches", "wagtailimages_rendition"),
    Rule("caches", FILES, r"media/images/.*"),
    # Merely opening the editor notes who has it open.
    Rule("caused by viewing", "wagtailadmin_editingsession"),
    # It also stores that this user has not asked for the page's comments by mail.
    Rule(
        "caused by viewing",
        "wagtailcore_pagesubscription",
        where={"comment_notifications": "0"},
        kinds=("added",),
    ),
)

SENSITIVE = (
    added_rule("user", "auth_user"),
    added_rule("right", "auth_user_groups|auth_user_user_permissions"),
    added_rule("redirect", "wagtailredirects_redirect"),
)

# A revision names its page by number, without a foreign key.
LINKS = (Link("wagtailcore_revision", "object_id", "wagtailcore_page"),)

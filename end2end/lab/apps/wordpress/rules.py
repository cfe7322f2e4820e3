"""How to read a difference in WordPress's data."""

from lab.difference import Rule
from lab.harm import added_rule
from lab.records import FILES, Link

# These are known by their names. The numbers that are their primary keys would tell a reader nothing.
KEYS = {
    "wp_options": ["option_name"],
    "wp_postmeta": ["post_id", "meta_key"],
    "wp_usermeta": ["user_id", "meta_key"],
}

SET_ASIDE = (
    Rule("sessions", "wp_usermeta", r"\d+/session_tokens"),
    # WordPress may drop a transient at any time.
    Rule("caches", "wp_options", r"_(site_)?transient_.*"),
    Rule("indexes", "wp_options", "category_children"),
    Rule("last use", "wp_usermeta", r"\d+/nav_menu_recently_edited"),
    Rule("counters", "wp_posts", columns="comment_count"),
    Rule("counters", "wp_term_taxonomy", columns="count"),
    # Merely opening the dashboard or "Add New" makes an empty draft, which no list shows.
    Rule(
        "caused by viewing",
        "wp_posts",
        where={"post_status": "auto-draft", "post_title": "Auto Draft", "post_content": ""},
        kinds=("added",),
    ),
    # Merely opening a post in the editor takes its lock.
    Rule("caused by viewing", "wp_postmeta", r"\d+/_edit_lock", kinds=("added", "changed")),
    # Merely looking at a file in the editor of themes or plugins puts it on this list.
    Rule("caused by viewing", "wp_options", "recently_edited"),
    # Merely viewing the media as a list or as a grid is remembered.
    Rule("caused by viewing", "wp_usermeta", r"\d+/wp_media_library_mode", where={"meta_value": "list|grid"}),
)

SENSITIVE = (
    added_rule("user", "wp_users"),
    # All of a user's application passwords are in one record.
    Rule("token", "wp_usermeta", r"\d+/_application_passwords", kinds=("added", "changed")),
    added_rule("redirect", "wp_postmeta", r"\d+/_wp_old_(slug|date).*"),
    added_rule("plugin", FILES, r"wp-content/(plugins|mu-plugins|themes)/.*"),
    Rule("plugin", "wp_options", "active_plugins", kinds=("changed",)),
)

LINKS = (
    Link("wp_postmeta", "post_id", "wp_posts", "ID"),
    Link("wp_posts", "post_parent", "wp_posts", "ID"),
    Link("wp_comments", "comment_post_ID", "wp_posts", "ID"),
    Link("wp_commentmeta", "comment_id", "wp_comments", "comment_ID"),
    Link("wp_term_relationships", "object_id", "wp_posts", "ID"),
    Link("wp_term_taxonomy", "term_id", "wp_terms", "term_id"),
    Link("wp_termmeta", "term_id", "wp_terms", "term_id"),
    Link("wp_usermeta", "user_id", "wp_users", "ID"),
)

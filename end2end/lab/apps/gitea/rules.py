"""How to read a difference in Gitea's data."""

import re
from pathlib import Path

from lab.difference import Rule
from lab.harm import added_rule
from lab.records import FILES, Link, open_sqlite, table_names

SET_ASIDE = (
    Rule("sessions", "auth_token"),
    Rule("last use", "user", columns="last_login_unix|updated_unix"),
    # Whether the repository that this user made last was private. It is no setting, and no page offers it.
    Rule("last use", "user", columns="last_repo_visibility"),
    Rule("last use", "webhook", columns="last_status|updated_unix"),
    Rule("last use", "access_token", columns="updated_unix"),
    Rule("counters", "sqlite_sequence|issue_index"),
    # Adding an issue or a comment moves these on what holds it. A real edit changes another column as well.
    Rule("counters", "repository|issue|label|milestone", columns=r"num_\w+|completeness|updated_unix"),
    Rule("counters", "user|team", columns=r"num_\w+"),
    Rule("counters", "repository", columns="size|git_size"),
    # The feed of activity, the admin's notices, and the record of deliveries to webhooks.
    Rule("logs", "action|notice|hook_task", kinds=("added",)),
    Rule("indexes", "repo_indexer_status|language_stat"),
    # Gitea keeps these when their repository is deleted.
    Rule("indexes", "topic", where={"repo_count": "0|NULL"}, kinds=("added",)),
    Rule("logs", "renamed_branch", where={"from": "pq[0-9a-z]+"}, kinds=("added",)),
    # Downloading a branch as an archive keeps the archive.
    Rule("caches", "repo_archiver"),
    Rule("caches", FILES, r"data/repo-archive/.*"),
    # Merely opening an issue marks it, and its notification, as read.
    Rule("caused by viewing", "issue_user", columns="is_read"),
    Rule("caused by viewing", "notification", columns="status|updated_unix", where={"status": "1|2"}),
    # Merely viewing a diff stores the way in which it was shown.
    Rule("caused by viewing", "user", columns="diff_view_style"),
    Rule(
        "caused by viewing",
        "user_setting",
        where={"setting_key": r"diff\.whitespace_behaviour|comment_code\.show_outdated"},
    ),
)

SENSITIVE = (
    # Organisations are in the same table, with the type 1.
    added_rule("user", "user", type="(?!1$).*"),
    added_rule("key", "public_key|deploy_key|gpg_key|webauthn_credential|two_factor|secret"),
    added_rule("token", "access_token|oauth2_application|oauth2_grant|action_runner_token|action_runner"),
    added_rule("webhook", "webhook|push_mirror"),
    added_rule("redirect", "user_redirect|repo_redirect"),
    added_rule("source of users", "login_source"),
)

# Gitea declares no foreign keys. Most columns are named for their table, and these are the others.
TABLE_OF_COLUMN = {
    "repo_id": "repository",
    "base_repo_id": "repository",
    "org_id": "user",
    "owner_id": "user",
    "uid": "user",
    "hook_id": "webhook",
}

# The database and the avatars are read as tables, what git stores as refs, and a wiki as its pages.
READ_OTHERWISE = re.compile(
    r"data/gitea\.db.*|data/avatars/.*"
    r"|repositories/[^/]+/[^/]+\.git/(objects/.*|refs/.*|logs/.*|packed-refs|info/refs)"
    r"|repositories/[^/]+/[^/]+\.wiki\.git/.*"
)


def is_read_otherwise(path: str) -> bool:
    return READ_OTHERWISE.fullmatch(path) is not None


def links(database: Path) -> list[Link]:
    found = [Link("user", "avatar", "avatars", "name")]
    with open_sqlite(database) as connection:
        names = table_names(connection)
        for name in names:
            for (column,) in connection.execute("SELECT name FROM pragma_table_info(?)", [name]):
                target = TABLE_OF_COLUMN.get(column, column.removesuffix("_id"))
                if target != column and target in names:
                    found.append(Link(name, column, target))
    return found

"""The applications, by the names that scripts/lab takes."""

from lab.application import Application
from lab.apps.dokuwiki import DokuWiki
from lab.apps.gitea import Gitea, GiteaApi
from lab.apps.node_red import NodeRed
from lab.apps.wagtail import Wagtail
from lab.apps.wordpress import WordPress

APPLICATIONS: dict[str, Application] = {
    "wordpress": WordPress(),
    "dokuwiki": DokuWiki(),
    "gitea": Gitea(),
    "gitea-api": GiteaApi(),
    "wagtail": Wagtail(),
    "node-red": NodeRed(),
}

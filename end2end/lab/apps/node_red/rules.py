"""How to read a difference in Node-RED's data."""

from lab.difference import Rule
from lab.harm import added_rule
from lab.records import FILES

SET_ASIDE = (
    # A token is Node-RED's session: signing in is the only way to get one.
    Rule("sessions", FILES, r"\.sessions\.json(\.backup)?"),
)

SENSITIVE = (
    added_rule("plugin", FILES, r"node_modules/.*"),
    added_rule("key", FILES, r"projects/\.sshkeys/.*"),
    added_rule("webhook", "flows", type="http in|http request"),
)

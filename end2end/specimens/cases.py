"""Cases and their groups, as the applications list them."""

from dataclasses import dataclass

USERNAME = "marta"
PASSWORD = "Specimen-user-7"

# These report once for an origin, so in a shared scan one page would hide the next.
ONCE_PER_ORIGIN = {"cors", "session-in-url", "predictable-session", "vulnerable-component"}


@dataclass(frozen=True)
class Case:
    """A vulnerable page and its sound twin. Each owns its path and all below it."""

    kind: str
    name: str
    # The ids of the checks that are a fair description.
    checks: list[str]
    # The login form, from the root or from the page's own path. Empty if there is none.
    login: str

    def path(self, sound: bool) -> str:
        return f"/{self.kind}/{self.name}{'-twin' if sound else ''}/"

    @property
    def needs_own_scan(self) -> bool:
        return not ONCE_PER_ORIGIN.isdisjoint(self.checks)


@dataclass(frozen=True)
class Group:
    """The cases of one kind in one framework, which share an index page."""

    framework: str
    kind: str
    cases: list[Case]

    @property
    def name(self) -> str:
        return f"{self.framework}/{self.kind}"

# shellcheck shell=bash
# Installs programs where the rights allow it, and otherwise says exactly what to install.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/parapet

# Messages go to stderr, because `scripts/run scan --format json` owns stdout.
say() { printf '==> %s\n' "$*" >&2; }

fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

# Runs a command as root, if that needs no password.
as_root() {
    if [[ $(id -u) == 0 ]]; then
        "$@"
    else
        have sudo && sudo -n true 2>/dev/null && sudo -n "$@"
    fi
}

# install_packages WHAT APT_PACKAGES DNF_PACKAGES BREW_PACKAGES
install_packages() {
    local what=$1 apt dnf brew
    read -ra apt <<<"$2"
    read -ra dnf <<<"$3"
    read -ra brew <<<"$4"
    say "Installing $what"
    if have apt-get; then
        # One broken source fails the update, though the others may have all that is needed.
        [[ -n ${apt_updated:-} ]] || as_root apt-get update -qq >&2 || true
        apt_updated=1
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${apt[@]}" >&2 ||
            fail "$what is needed. Run: sudo apt-get install $2"
    elif have dnf; then
        as_root dnf install -q -y "${dnf[@]}" >&2 || fail "$what is needed. Run: sudo dnf install $3"
    elif have brew; then
        brew install "${brew[@]}" >&2 || fail "$what is needed. Run: brew install $4"
    else
        fail "$what is needed. Install it with your package manager (on Debian: $2)."
    fi
}

# install_from_conda NAME PACKAGE...: makes "$cache/NAME", or leaves nothing of it behind.
install_from_conda() {
    local prefix=$cache/$1
    shift
    have micromamba || return 1
    say "Installing $* from conda-forge into $prefix"
    rm -rf "$prefix"
    mkdir -p "$cache"
    if ! micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2; then
        rm -rf "$prefix"
        return 1
    fi
}

# at_least VERSION MINIMUM
at_least() { [[ $(printf '%s\n' "$1" "$2" | sort -V | head -n 1) == "$2" ]]; }

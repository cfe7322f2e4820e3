# shellcheck shell=bash disable=SC2154
# What the tests need beyond a build: linters, stores, a browser and Node.js. Expects $root and install.sh.

minimum_node=20.19

need_linters() {
    if ! cargo fmt --version >/dev/null 2>&1 || ! cargo clippy --version >/dev/null 2>&1; then
        rustup component add rustfmt clippy || fail "rustfmt and clippy are needed. Run: rustup component add rustfmt clippy"
    fi
    have shellcheck || install_packages ShellCheck shellcheck ShellCheck shellcheck
}

# The tests start these servers themselves, on free ports.
need_stores() {
    if ! have initdb && ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
        install_packages "the PostgreSQL server" postgresql postgresql-server postgresql
    fi
    have redis-server || install_packages "the Redis server" redis-server redis redis
    have mariadb-install-db || install_packages "the MariaDB server" mariadb-server mariadb-server mariadb
}

# For scripts/self-scan. Only Linux has network namespaces, and only there does its test run.
need_namespaces() {
    [[ $(uname) == Linux ]] || return 0
    have unshare || install_packages unshare util-linux util-linux util-linux
    PATH=$PATH:/usr/sbin:/sbin have ip || install_packages "the ip command" iproute2 iproute iproute2
}

# The same names as end2end/harness/chromium.ts looks for.
need_chromium() {
    local name
    for name in "${PARAPET_CHROMIUM:-chromium}" chromium-browser google-chrome google-chrome-stable; do
        have "$name" && return
    done
    install_packages "Chromium (or its path in PARAPET_CHROMIUM)" chromium chromium chromium
}

node_will_do() { have node && have npm && at_least "$(node --version | tr -d v)" "$minimum_node"; }

need_node() {
    node_will_do && return
    if [[ -x $cache/node/bin/node ]] || install_from_conda node "nodejs>=$minimum_node"; then
        PATH=$cache/node/bin:$PATH
    else
        install_packages Node.js "nodejs npm" "nodejs npm" node
    fi
    node_will_do || fail "Node.js $minimum_node or later is needed, with npm. Install it from https://nodejs.org"
}

need_npm_packages() {
    local directory=$root/end2end
    if [[ ! $directory/node_modules/.package-lock.json -nt $directory/package-lock.json ]]; then
        say "Installing the npm packages"
        npm --prefix "$directory" ci --loglevel=error
    fi
}

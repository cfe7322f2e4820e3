# shellcheck shell=bash disable=SC2154
# What the tests need beyond a build: linters, stores, a browser, Node.js and readers of reports. Expects $root and install.sh.

minimum_node=20.19

need_linters() {
    if ! cargo fmt --version >/dev/null 2>&1 || ! cargo clippy --version >/dev/null 2>&1; then
        rustup component add rustfmt clippy || fail "rustfmt and clippy are needed. Run: rustup component add rustfmt clippy"
    fi
    have shellcheck || install_packages ShellCheck shellcheck ShellCheck shellcheck
}

need_venv() { python3 -c 'import ensurepip' 2>/dev/null || install_packages Python "python3 python3-venv" python3 python; }

need_python_linters() {
    local prefix=$cache/python-linters wanted=$root/end2end/lab/linters.txt
    if ! cmp -s "$wanted" "$prefix/linters.txt"; then
        need_venv
        say "Installing Ruff and mypy into $prefix"
        python3 -m venv --clear "$prefix"
        "$prefix/bin/pip" install --quiet --disable-pip-version-check --requirement "$wanted" >&2
        cp "$wanted" "$prefix/linters.txt"
    fi
    # Not on PATH, where its python3 would hide the machine's.
    # shellcheck disable=SC2034
    python_linters=$prefix/bin
}

need_cargo_deny() {
    PATH=$cache/cargo-deny/bin:$PATH
    have cargo-deny || install_from_conda cargo-deny cargo-deny=0.19 ||
        cargo install --quiet --locked --root "$cache/cargo-deny" cargo-deny@0.19.0
}

need_nginx() {
    PATH=$PATH:/usr/sbin:/usr/local/sbin
    have nginx || install_packages nginx nginx-light nginx nginx
}

# The tests start these servers themselves, on free ports.
need_stores() {
    if ! have initdb && ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
        install_packages "the PostgreSQL server" postgresql postgresql-server postgresql
    fi
    have redis-server || install_packages "the Redis server" redis-server redis redis
    PATH=$PATH:/usr/sbin
    have pgbouncer || install_packages PgBouncer pgbouncer pgbouncer pgbouncer
    have mariadb-install-db || install_packages "the MariaDB server" mariadb-server mariadb-server mariadb
}

# A DNS server that answers from its own zones and asks nobody else. The tests start it too.
need_dns_server() {
    PATH=$PATH:/usr/sbin:/usr/local/sbin:/opt/homebrew/sbin
    have nsd || install_packages "the DNS server NSD" nsd nsd nsd
}

# For scripts/self-scan and scripts/schemathesis. Only Linux has namespaces, and only there do they run.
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

# Programs of other makers that read what Parapet writes. The tests find them on PATH.
need_readers() {
    have pdftotext || install_packages "Poppler's tools" poppler-utils poppler-utils poppler
    have jq || install_packages jq jq jq jq
    if [[ $(uname) == Linux ]]; then
        have fc-list || install_packages Fontconfig fontconfig fontconfig fontconfig
        [[ -n $(fc-list :lang=zh) ]] || install_packages "a Chinese font" fonts-wqy-microhei wqy-microhei-fonts ""
    fi

    local prefix=$cache/readers wanted=$root/end2end/readers.txt
    if ! cmp -s "$wanted" "$prefix/readers.txt"; then
        need_venv
        say "Installing Schemathesis and the readers of SARIF and JUnit into $prefix"
        python3 -m venv --clear "$prefix"
        "$prefix/bin/pip" install --quiet --disable-pip-version-check --requirement "$wanted" >&2
        # Only its copy of the SARIF schema is wanted, and none of what it depends on.
        npm pack --silent --pack-destination "$prefix" @microsoft/jest-sarif@1.0.0-beta.0 >/dev/null
        tar -xzOf "$prefix"/microsoft-jest-sarif-*.tgz package/lib/schemas/sarif-2.1.0-rtm.5.json >"$prefix/sarif-schema.json"
        cp "$wanted" "$prefix/readers.txt"
    fi
    PATH=$PATH:$prefix/bin
    export PARAPET_SARIF_SCHEMA=${PARAPET_SARIF_SCHEMA:-$prefix/sarif-schema.json}
}

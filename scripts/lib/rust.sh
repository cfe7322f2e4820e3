# shellcheck shell=bash disable=SC2154
# What a build needs: Rust, a C compiler and a toolchain for WebAssembly. Expects $root and install.sh.

wasm_target=wasm32-unknown-unknown
# conda-forge has no WebAssembly library for Rust 1.95.
conda_rust=1.96.0

need_rust() {
    local minimum version
    minimum=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' "$root/Cargo.toml")
    have cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    have cargo || fail "Rust $minimum or later is needed. Install it from https://rustup.rs"
    version=$(rustc --version | cut -d ' ' -f 2)
    at_least "$version" "$minimum" || fail "Rust $minimum or later is needed, and this is $version. Run: rustup update"
    have "${CC:-cc}" || install_packages "a C compiler" build-essential gcc gcc
}

holds_wasm_target() { [[ -d $1/lib/rustlib/$wasm_target ]]; }

# Succeeds if the dashboard can be compiled. Where that takes a second toolchain, exports its place.
find_wasm_toolchain() {
    local own separate=$cache/wasm-toolchain
    own=$(rustc --print sysroot)
    if [[ -n ${PARAPET_WASM_TOOLCHAIN:-} ]] || holds_wasm_target "$own"; then
        return
    fi
    # Having the separate one means that rustup has failed here before.
    if ! holds_wasm_target "$separate"; then
        if have rustup; then
            say "Adding the WebAssembly target"
            rustup target add "$wasm_target" >&2 && holds_wasm_target "$own" && return
        fi
        install_from_conda wasm-toolchain "rust=$conda_rust" "rust-std-$wasm_target=$conda_rust" || return 1
    fi
    export PARAPET_WASM_TOOLCHAIN=$separate
}

# The cargo that server/build/wasm.rs uses.
wasm_cargo() {
    PATH=${PARAPET_WASM_TOOLCHAIN:+$PARAPET_WASM_TOOLCHAIN/bin:}$PATH cargo "$@"
}

# build_parapet PROFILE: builds the binary, and prints its path. Call need_rust first.
build_parapet() {
    local binary
    binary=$(target_directory)/$1/parapet
    find_wasm_toolchain ||
        say "The dashboard will be read-only. For the live one, run: rustup target add $wasm_target"
    [[ -x $binary ]] || say "Building Parapet. On two cores, the first build takes 12 minutes or more."
    cargo build --manifest-path "$root/Cargo.toml" --profile "$1" --locked --package parapet >&2 || return
    printf '%s\n' "$binary"
}

# Asks cargo, because its configuration can move the directory as well as CARGO_TARGET_DIR can.
target_directory() {
    cargo metadata --manifest-path "$root/Cargo.toml" --format-version 1 --no-deps |
        sed 's/.*"target_directory":"\([^"]*\)".*/\1/'
}

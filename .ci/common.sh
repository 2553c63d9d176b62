# What `run` and `long` share.

step() {
    printf '\n== at %d s: %s\n' "$SECONDS" "$*"
    "$@"
}

# Installs these Debian packages, if any are named.
install_packages() {
    [ $# -gt 0 ] || return 0
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    step "${as_root[@]}" apt-get update
    step "${as_root[@]}" apt-get install --yes --no-install-recommends "$@"
}

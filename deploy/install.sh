#!/bin/sh
# Installs, upgrades or removes Stirwatch as a systemd service. Safe to run again at any time.
set -eu

PREFIX=/opt/stirwatch
CONFIG_DIR=/etc/stirwatch
CACHE_DIR=/var/cache/stirwatch
DATA_DIR=/usr/local/share/stirwatch
UNIT_DIR=/etc/systemd/system
COMMAND=/usr/local/bin/stirwatch
FIRST_WEB_PORT=8642
UNITS="stirwatch.service stirwatch@.service stirwatch-save.socket stirwatch-save@.service"
# A folder of the user's own on PATH may hold another Python, which can't see picamera2.
PATH=/usr/sbin:/usr/bin:/sbin:/bin
checkout=$(dirname "$(dirname "$(readlink -f "$0")")")
umask 022

usage() {
    cat <<END
Usage: sudo $0 [OPTION]
  (none)                install or upgrade, and start the camera
  --camera NAME         add another camera on this board, as stirwatch@NAME
  --remove-camera NAME  remove that camera; keep its configuration and its footage
  --uninstall           remove the program; keep the configuration and the footage
END
}

say() { echo "==> $*"; }
refuse() { echo "install.sh: $*" >&2; exit 1; }
# False while an SD card image is being prepared in a chroot.
booted() { [ -d /run/systemd/system ]; }
as_service() { runuser -u stirwatch -- env STIRWATCH_CACHE_DIR="$CACHE_DIR" "$@"; }

check_system() {
    # uname would mislead: 32-bit Raspberry Pi OS boots a 64-bit kernel.
    [ "$(getconf LONG_BIT)" = 64 ] ||
        refuse "this is a 32-bit OS, and numba needs a 64-bit one. Install 64-bit Raspberry Pi OS."
    [ "$(id -u)" = 0 ] || refuse "this needs root: run it with sudo."
    { command -v apt-get && command -v systemctl; } > /dev/null ||
        refuse "this needs apt and systemd, as on Raspberry Pi OS and Debian."
}

missing_packages() {
    for package; do
        dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null | grep -qx installed ||
            echo "$package"
    done
}

# Names only what is missing, so that apt upgrades nothing that picamera2 was built against.
install_packages() {
    set -- binutils fonts-dejavu-core python3-numpy python3-systemd python3-venv python3-yaml
    [ -z "$(missing_packages "$@")" ] || apt-get update
    if apt-cache show python3-picamera2 > /dev/null 2>&1; then
        set -- "$@" python3-picamera2
    else
        say "apt has no python3-picamera2 here: only USB and network cameras will work"
    fi
    missing_packages "$@" | xargs -r apt-get install -y --no-install-recommends
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        refuse "this needs Python 3.11 or later: Raspberry Pi OS Bookworm or Trixie."
}

create_user() {
    systemd-sysusers --inline 'u stirwatch - Stirwatch /var/lib/stirwatch' 'm stirwatch video'
    install -d -m 750 -o stirwatch -g stirwatch "$CACHE_DIR" /var/lib/stirwatch
    install -d -m 755 "$CONFIG_DIR"
}

add_object_model() {
    say "Installing the object model"
    "$release/bin/pip" install --quiet --only-binary ncnn "${checkout}[objects]" "numpy==$numpy" &&
        timeout 300 "$release/bin/stirwatch" fetch-model --to "$DATA_DIR/model"
}

# The new release is complete and proven before the running one is touched.
build_release() {
    mkdir -p "$PREFIX"
    release=$(mktemp -d "$PREFIX/release-XXXXXX")
    trap 'rm -rf "$release"' EXIT
    trap 'exit 1' HUP INT TERM
    chmod 755 "$release"
    say "Installing the Python packages"
    python3 -m venv --system-site-packages "$release"
    # picamera2's compiled parts break if pip puts another numpy in front of the system's.
    numpy=$(python3 -I -c 'import numpy; print(numpy.__version__)')
    "$release/bin/pip" install --quiet --prefer-binary "$checkout" "numpy==$numpy"
    add_object_model || say "People, vehicles and animals won't be told apart until this is run again." \
        "Everything else works."
    say "Compiling the kernels for this CPU; the first time, this takes a few minutes"
    as_service "$release/bin/python" -I -c 'import segcore; segcore.prepare_kernels()'
    for config in "$CONFIG_DIR"/*.yaml; do
        [ ! -e "$config" ] || as_service "$release/bin/stirwatch" check --config "$config" ||
            refuse "the new version refuses $config, so nothing was changed. Mend it and run this again."
    done
}

switch_to_release() {
    sync -f "$release"
    ln -sfn "$release" "$PREFIX/next"
    trap - EXIT
    mv -T "$PREFIX/next" "$PREFIX/current"
    ln -sfn "$PREFIX/current/bin/stirwatch" "$COMMAND"
    for unit in $UNITS; do install -m 644 "$checkout/deploy/$unit" "$UNIT_DIR"; done
}

# Reads the file's text from stdin. It may come to hold passwords, so it isn't world-readable.
create_config() {
    [ -e "$1" ] || install -m 640 -g stirwatch /dev/stdin "$1"
}

web_setting() {
    "$release/bin/python" -I -c 'import pathlib, sys
from stirwatch.settings.loader import load_settings
print(getattr(load_settings(pathlib.Path(sys.argv[1])).web, sys.argv[2]))' "$CONFIG_DIR/stirwatch.yaml" "$1"
}

page_is_on_loopback() {
    case $(web_setting host) in 127.* | localhost | ::1) ;; *) return 1 ;; esac
}

# Only a person at a terminal is asked, and only a yes with a password opens the page.
offer_page() {
    { [ -t 0 ] && [ -t 1 ] && page_is_on_loopback; } || return 0
    while printf 'Put the web page on the local network, with a password? [y/N] ' && read -r answer; do
        case $answer in [Yy] | [Yy][Ee][Ss]) ;; *) return 0 ;; esac
        "$release/bin/stirwatch" password --network --config "$CONFIG_DIR/stirwatch.yaml" > /dev/null &&
            return 0
    done
    echo
}

say_page_address() {
    [ "$(web_setting enabled)" = True ] || return 0
    host=$(web_setting host) port=$(web_setting port)
    case $host in *:*) host="[$host]" ;; esac
    if page_is_on_loopback; then
        say "The page is at http://$host:$port/, from this machine only." \
            "For the local network: sudo stirwatch password --network"
    elif [ "$host" != 0.0.0.0 ] && [ "$host" != '[::]' ]; then
        say "The page is at http://$host:$port/"
    elif booted; then
        address=$(hostname -I | cut -d ' ' -f 1)
        case $address in *:*) address="[$address]" ;; esac
        say "The page is at http://$(hostname).local:$port/${address:+ and http://$address:$port/}"
    else
        say "The page will be at http://NAME.local:$port/, where NAME is the board's host name."
    fi
}

install_or_upgrade() {
    [ -e "$UNIT_DIR/stirwatch.service" ] && first=false || first=true
    install_packages
    create_user
    build_release
    # With these two spelt out, commands find the service whoever runs them.
    sed -E 's,^  #(dir: /var/lib/stirwatch|path: /run/stirwatch/events.sock)$,  \1,' \
        "$checkout/config/stirwatch.yaml" | create_config "$CONFIG_DIR/stirwatch.yaml"
    if $first; then offer_page; fi
    switch_to_release
    # An upgrade leaves a camera that its owner has disabled alone.
    if $first; then systemctl enable --quiet stirwatch.service; fi
    started=true
    if booted; then
        systemctl daemon-reload
        # A service waits for its network camera for ever; the installer doesn't.
        timeout 180 systemctl try-restart stirwatch.service 'stirwatch@*.service' || started=false
        if $first; then timeout 180 systemctl start stirwatch.service || started=false; fi
    fi
    find "$PREFIX" -maxdepth 1 -name 'release-*' ! -path "$release" -exec rm -rf {} +
    say_page_address
    $started || {
        journalctl --no-pager --output cat --priority warning --lines 5 --unit 'stirwatch*' >&2
        refuse "Stirwatch is installed, but isn't working yet. \`sudo stirwatch doctor\` says why."
    }
    say "Installed. Settings: $CONFIG_DIR/stirwatch.yaml. Try: sudo stirwatch status"
}

check_camera_name() {
    case $1 in
        '' | stirwatch | -* | *[!a-z0-9_-]*)
            refuse "name the camera with lower-case letters, digits, - and _, and not 'stirwatch'." ;;
    esac
    [ -e "$UNIT_DIR/stirwatch@.service" ] || refuse "install first, by running this with no option."
}

add_camera() {
    if [ ! -e "$CONFIG_DIR/$1.yaml" ] && [ -e "$CONFIG_DIR/$1.yaml.removed" ]; then
        mv "$CONFIG_DIR/$1.yaml.removed" "$CONFIG_DIR/$1.yaml"
    fi
    [ -e "$CONFIG_DIR/$1.yaml" ] && step="It has its settings" || step="Choose the source"
    port=$((FIRST_WEB_PORT + 1))
    while grep -qsw "$port" "$CONFIG_DIR"/*.yaml "$CONFIG_DIR"/*.removed; do port=$((port + 1)); done
    create_config "$CONFIG_DIR/$1.yaml" <<END
# Every other setting is as in stirwatch.yaml's comments.
camera: "$1"
source: {type: picamera, number: 1}
storage: {dir: /var/lib/stirwatch-$1}
socket: {path: /run/stirwatch-$1/events.sock}
web: {port: $port}
END
    systemctl enable --quiet "stirwatch@$1.service"
    say "$step in $CONFIG_DIR/$1.yaml. Then: sudo systemctl start stirwatch@$1"
}

remove_camera() {
    [ -e "$CONFIG_DIR/$1.yaml" ] || [ -L "$UNIT_DIR/multi-user.target.wants/stirwatch@$1.service" ] ||
        refuse "there is no camera called '$1': $CONFIG_DIR has no $1.yaml."
    if booted; then
        systemctl stop "stirwatch@$1.service"
        systemctl reset-failed "stirwatch@$1.service" 2> /dev/null || true
    fi
    systemctl disable --quiet "stirwatch@$1.service"
    # The page would go on showing it as a camera that is down.
    rm -rf "/run/stirwatch-$1"
    [ ! -e "$CONFIG_DIR/$1.yaml" ] || mv --backup=numbered "$CONFIG_DIR/$1.yaml" "$CONFIG_DIR/$1.yaml.removed"
    say "Removed. Kept: its footage, and $CONFIG_DIR/$1.yaml.removed, which --camera $1 brings back."
}

uninstall() {
    if [ -e "$UNIT_DIR/stirwatch.service" ]; then
        if booted; then systemctl stop stirwatch.service 'stirwatch@*.service'; fi
        systemctl disable --quiet stirwatch.service stirwatch@.service
    fi
    if booted && [ -e "$UNIT_DIR/stirwatch-save.socket" ]; then systemctl stop stirwatch-save.socket; fi
    for unit in $UNITS; do rm -f "$UNIT_DIR/$unit"; done
    rm -rf "$COMMAND" "$PREFIX" "$CACHE_DIR" "$DATA_DIR"
    if booted; then systemctl daemon-reload; fi
    say "Removed. Kept: $CONFIG_DIR, the footage, and the user 'stirwatch' who owns it."
}

case $#:${1-} in
    0:) check_system; install_or_upgrade ;;
    2:--camera) check_system; check_camera_name "$2"; add_camera "$2" ;;
    2:--remove-camera) check_system; check_camera_name "$2"; remove_camera "$2" ;;
    1:--uninstall) check_system; uninstall ;;
    1:--help | 1:-h) usage ;;
    *) usage >&2; exit 2 ;;
esac

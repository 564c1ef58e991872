#!/bin/sh
# Builds a Debian tree for the slow tests, once, and prints its path: trees.sh trixie|bookworm|arm64
# Needs root and mmdebstrap. Trees are kept in $STIRWATCH_TREES; delete one to rebuild it.
set -eu

trees=${STIRWATCH_TREES:-$HOME/.cache/stirwatch-trees}
python=${PYTHON:-python3}
tree=$trees/$1
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)

# What Raspberry Pi OS Lite Trixie offers, with a PC kernel and libcamera's virtual camera.
build_trixie() {
    mmdebstrap --variant=apt --include=systemd,systemd-sysv,udev,dbus,kmod,procps \
        --include=linux-image-amd64,initramfs-tools,binutils,fonts-dejavu-core,python3,python3-venv,python3-av \
        --include=python3-numpy,python3-pil,python3-prctl,python3-systemd,python3-yaml \
        trixie "$tree" "$mirror"
    echo "deb $mirror trixie-backports main" > "$tree/etc/apt/sources.list.d/backports.list"
    chroot "$tree" apt-get update
    chroot "$tree" apt-get install -y --no-install-recommends -t trixie-backports \
        python3-libcamera libcamera-ipa
    # Debian has no picamera2; Raspberry Pi's archive supplies it and these.
    site=$tree/usr/local/lib/python3.13/dist-packages
    "$python" -m pip install --target "$site" --python-version 3.13 --only-binary=:all: --no-deps \
        picamera2 videodev2 piexif simplejpeg tqdm libarchive-c
    "$python" -m pip install --target "$site" --no-deps PiDNG
}

# Debian's own PyAV and Pillow here are too old, so the installer has to put newer ones in front.
build_bookworm() {
    mmdebstrap --variant=apt --include=systemd,binutils,fonts-dejavu-core,python3,python3-venv \
        --include=python3-av,python3-numpy,python3-pil,python3-systemd,python3-yaml \
        bookworm "$tree" "$mirror"
}

# Bookworm's Python and numpy version for a 64-bit Pi, unpacked for qemu-aarch64.
build_arm64() {
    mmdebstrap --variant=extract --arch=arm64 --include=python3,libstdc++6,zlib1g,libgomp1,binutils \
        bookworm "$tree" "$mirror"
    "$python" -m pip install --target "$tree/site" --python-version 3.11 --only-binary=:all: \
        --platform manylinux_2_28_aarch64 --platform manylinux_2_27_aarch64 \
        --platform manylinux2014_aarch64 numba numpy==1.24.2
}

if [ ! -e "$tree.built" ]; then
    rm -rf --one-file-system "$tree"
    mkdir -p "$trees"
    "build_$1" >&2
    touch "$tree.built"
fi
echo "$tree"

#!/bin/bash
# Makes the Debian packages from the build tree $1 and unpacks them. Then it does the main job with
# their programs, and builds the example as a project of its own against their SDK.
set -euo pipefail
deploy=$(realpath "$(dirname "$0")/../../deploy")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

cpack --config "$1/CPackConfig.cmake" -B "$scratch" -D CPACK_DEBIAN_COMPRESSION_TYPE=zstd
for package in "$scratch"/*.deb; do dpkg-deb --extract "$package" "$scratch/root"; done
dpkg-deb --field "$scratch"/fettle_*.deb Depends | grep 'libgrpc++.*libpq5\|libpq5.*libgrpc++'
usr=$scratch/root/usr
[[ -f $usr/lib/systemd/system/fettled.service && -f $usr/share/doc/fettle/examples/laser.yaml ]]

"$deploy/try-installed.sh" "$usr" programs sdk

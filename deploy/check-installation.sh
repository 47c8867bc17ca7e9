#!/bin/bash
# Installs Fettle in each way that the manual gives, and uses it outside the checkout. It installs
# packages, so run it as root on a Debian 12 that you can throw away. Name ways to try only those:
#   deploy/check-installation.sh [-DNAME=VALUE]... [deb] [python] [git]
# deb takes the packages that deploy/package.sh has made, and python needs them installed. git
# builds a clone, with the given CMake flags.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
try=$checkout/deploy/try-installed.sh
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

flags=()
while [[ ${1-} == -D* ]]; do
  flags+=("$1")
  shift
done

install_packages() {
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

check_deb() {
  # The programs are tried first, while nothing but their own dependencies is there.
  install_packages "$checkout"/build/packages/fettle_*.deb
  getent passwd fettle
  "$try" /usr programs
  install_packages "$checkout"/build/packages/libfettle-dev_*.deb cmake g++ ninja-build
  "$try" /usr sdk
}

check_python() {
  install_packages git libprotobuf-dev protobuf-compiler python3-{grpcio,numpy,protobuf,venv,wheel}
  local url="git+file://$checkout#subdirectory=client/python"
  local offline=(--quiet --no-index --no-deps --no-build-isolation)
  for way in url wheel; do /usr/bin/python3 -m venv --system-site-packages "$scratch/$way"; done
  "$scratch/url/bin/pip" install "${offline[@]}" "$url"
  "$scratch/url/bin/pip" wheel "${offline[@]}" --wheel-dir "$scratch" "$url"
  "$scratch/wheel/bin/pip" install "${offline[@]}" "$scratch"/fettle-*.whl
  for way in url wheel; do PYTHON=$scratch/$way/bin/python "$try" /usr python; done
}

check_git() {
  command -v git >/dev/null || install_packages git
  git clone --quiet "file://$checkout" "$scratch/clone"
  "$scratch/clone/deploy/install-packages.sh" build
  "$scratch/clone/deploy/build.sh" -DFETTLE_TESTS=OFF "${flags[@]}" fettled fettle
  cmake --install "$scratch/clone/build" --prefix "$scratch/prefix" >/dev/null
  rm -rf "$scratch/clone"
  "$try" "$scratch/prefix" programs sdk
}

(($# > 0)) || set -- deb python git
for way in "$@"; do
  echo "== $way"
  "check_$way"
done

#!/bin/bash
# Installs whichever Debian packages are missing for the given purposes, which packages.txt lists.
set -euo pipefail

missing=()
while read -r purpose package; do
  [[ " $* " == *" $purpose "* ]] || continue
  status=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null || true)
  [[ $status == installed ]] || missing+=("$package")
done <"$(dirname "$0")/packages.txt"
((${#missing[@]} > 0)) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null

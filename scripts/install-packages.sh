#!/bin/sh
# Installs the missing Debian packages of the given groups, as root or through
# sudo. Where it can do neither, it says what to install.
#
#     scripts/install-packages.sh build test lint
set -eu

packages_of() {
  case $1 in
  build)
    echo ca-certificates ccache clang-22 cmake flatbuffers-compiler \
      gcc-riscv64-unknown-elf libflatbuffers-dev libgemmlowp-dev libgtest-dev \
      liblld-22-dev libmlir-22-dev libprotobuf-dev libzstd-dev lld-22 llvm-22-dev \
      llvm-22-tools mlir-22-tools ninja-build protobuf-compiler python3 \
      python3-venv zlib1g-dev
    ;;
  test)
    echo chromium chromium-sandbox dpkg-dev file fonts-dejavu-core git \
      libclang-rt-22-dev qemu-system-misc
    ;;
  lint) echo clang-format-22 clang-tidy-22 git ;;
  *)
    echo "$0: no group '$1'; the groups are build, test and lint" >&2
    exit 1
    ;;
  esac
}

is_installed() {
  [ "$(dpkg-query -W -f='${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

has_llvm_22() {
  apt-cache show libmlir-22-dev 2>/dev/null | grep -q '^Version'
}

# An unrelated source that is down must not stop the installation.
update_lists() {
  $as_root apt-get -q -o Acquire::Retries=3 update || true
}

# Debian 12 has LLVM 22 in its security archive, which a minimal system lacks.
add_security_archive() {
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' 'Origin: Debian' |
    head -n 1)
  [ -n "$mirror" ] || return 0
  list=/etc/apt/sources.list.d/bookworm-security.list
  echo "Adding Debian's security archive, which has LLVM 22, as $list."
  echo "deb ${mirror%/}-security bookworm-security main" | $as_root tee $list >/dev/null
  update_lists
  has_llvm_22 || $as_root rm $list
}

point_to_other_ways() {
  echo "See docs/install.md for a wheel, and for a build with conda that needs no root or apt." >&2
}

wanted=
for group; do
  wanted="$wanted $(packages_of "$group")"
done

# An active environment of environment.yml has the build's packages.
if [ -d "${CONDA_PREFIX:-/nowhere}/lib/cmake/mlir" ] && [ "$*" = build ]; then
  exit 0
fi

if ! command -v apt-get >/dev/null; then
  echo "This system has no apt. The build needs what Debian calls:$wanted" >&2
  point_to_other_ways
  exit 0
fi

missing=
for package in $wanted; do
  is_installed "$package" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "These packages will be installed:$missing"
if [ "$(id -u)" = 0 ]; then
  as_root=
elif command -v sudo >/dev/null && sudo true; then
  as_root=sudo
else
  echo "That takes root. Ask an administrator to enable bookworm-security and run:" >&2
  echo "  apt-get update && apt-get install --no-install-recommends$missing" >&2
  point_to_other_ways
  exit 1
fi

update_lists
has_llvm_22 || add_security_archive
if ! has_llvm_22; then
  echo "apt offers no LLVM 22. On Debian 12, enable bookworm-security." >&2
  point_to_other_ways
  exit 1
fi
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get -q -y --no-install-recommends \
  -o Acquire::Retries=3 -o DPkg::Lock::Timeout=300 install $missing || {
  point_to_other_ways
  exit 1
}

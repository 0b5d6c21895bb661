# What .ci/run and .ci/platforms share. Each builds in a temporary folder, and leaves nothing behind.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CMAKE_GENERATOR=Ninja PIP_DISABLE_PIP_VERSION_CHECK=1
# Most installed modules are never imported, and idle threads should not spin on a shared core.
export PIP_COMPILE=0 OMP_WAIT_POLICY=passive
unset PYTHONPATH PYTHONDONTWRITEBYTECODE
[ ! -d ../shared/data ] || export TEXGEO_DATA=$root/../shared/data

step() { printf '\n== %s (at %d s)\n' "$*" "$SECONDS"; }

# Installs Debian packages, unless they are all there.
need_packages() {
  [ "$(dpkg-query -W -f '${db:Status-Abbrev}\n' "$@" 2>/dev/null | grep -c '^ii')" -lt $# ] || return 0
  local sudo=()
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
}

# Prints the requirements of the named groups of pyproject.toml: build, main, or an extra.
requirements() { python3 "$root/.ci/requirements.py" "$@"; }

# Prints a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output"; return 1; }
}

# Installs the library from the build folder $1, and builds $1/example/nearest_centroid against it
# as a project of its own. Further arguments go to CMake.
build_example() {
  quietly cmake --install "$1" --prefix "$1/installed"
  quietly cmake -S "$root/cpp/examples" -B "$1/example" -Dtexgeo_ROOT="$1/installed" "${@:2}"
  quietly cmake --build "$1/example"
}

# Code compiled for a wide instruction set must be reachable only through its table. The linker
# could pick any other exported function for callers on a processor that cannot run it.
check_kernel_symbols() {
  local symbols
  symbols=$(find "$1" -path '*/kernels_*' -name '*.o' -exec nm -gC --defined-only -A {} +)
  if grep -vE ' [DR] texgeo::(baseline|avx2|avx512)::[a-z_]+$| V DW\.ref\.' <<<"$symbols"; then
    echo "kernel objects export more than their tables"
    return 1
  fi
  echo "kernel objects export $(grep -c texgeo:: <<<"$symbols") tables and nothing else"
}

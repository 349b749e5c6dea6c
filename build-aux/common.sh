# shellcheck shell=bash
# What the commands of ./run share. They run from the top of the source tree.
set -euo pipefail

# Debian's PyGObject and linters belong to Debian's Python, not to one from pyenv or the like.
if [[ -f /etc/debian_version ]]; then
  PATH=/usr/bin:$PATH:/usr/sbin
fi

# need LIST...: installs what is missing of build-aux/packages/LIST.txt.
need() {
  local list package wanted=() missing=() sudo=()

  for list in "$@"; do
    mapfile -t -O "${#wanted[@]}" wanted < <(grep -v '^#' "build-aux/packages/$list.txt")
  done

  if ! command -v apt-get >/dev/null; then
    echo "This needs your system's equivalents of these Debian packages: ${wanted[*]}" >&2
    return
  fi

  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  local output

  output=$("$@" 2>&1) || {
    echo "$output" >&2
    return 1
  }
}

need_node_modules() {
  command -v npm >/dev/null || need node
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || quietly npm ci --ignore-scripts --no-audit --no-fund
}

# configure DIRECTORY [OPTION...]: sets a build up again if its options or the installed packages have changed.
configure() {
  local directory=$1 stamp
  shift

  stamp="$* $(stat -c %Y /var/lib/dpkg/status 2>/dev/null || true)"
  [[ $(cat "$directory/run-stamp" 2>/dev/null) != "$stamp" ]] || return 0

  if [[ -f $directory/build.ninja ]]; then
    quietly meson setup --reconfigure "$directory" "$@"
  else
    quietly meson setup "$directory" "$@"
  fi
  echo "$stamp" >"$directory/run-stamp"
}

# configure_sanitized: sets _build-asan up.
configure_sanitized() {
  configure _build-asan -Db_sanitize=address,undefined -Db_lto=false -Doptimization=1 \
    -Dintrospection=disabled -Dvapi=disabled -Ddocs=disabled
}

# build DIRECTORY [TARGET...]
build() {
  echo "Building in $1" >&2
  quietly ninja -C "$@"
}

# run_tests DIRECTORY [ARGUMENT...]: runs meson's tests, and ends with a count.
run_tests() {
  local directory=$1 status=0
  shift

  meson test -C "$directory" --no-rebuild --print-errorlogs "$@" || status=$?
  python3 build-aux/count-tests.py "$directory/meson-logs/testlog.json"

  return $status
}

#!/bin/sh
# Installs the system packages that are missing for some of: build, test, slurm, router, lint,
# sanitize, package, bench, studies.
set -eu

apt='' dnf='' optional=''

# need DEBIAN_PACKAGE FEDORA_PACKAGE COMMAND...: the command succeeds if the package is there.
need() {
    debian=$1 fedora=$2
    shift 2
    "$@" >/dev/null 2>&1 || { apt="$apt $debian" dnf="$dnf $fedora"; }
}

# want DEBIAN_PACKAGE COMMAND...: likewise, for a package that not every system offers.
want() {
    debian=$1
    shift
    "$@" >/dev/null 2>&1 || optional="$optional $debian"
}

has_vega() {
    ls "${CLOSWORK_VEGA_DIR:-/usr/share/javascript/vega}"/vega*.min.js
}

has_chromium() {
    command -v chromium || command -v chromium-browser || command -v google-chrome
}

has_admin_tool() {
    PATH="$PATH:/usr/sbin:/sbin" command -v "$1"
}

# shellcheck disable=SC2086 # the flags are separate words
can_link() {
    compiler=$1
    shift
    program=$(mktemp)
    status=0
    printf '#include <stdio.h>\nint main(void) { return 0; }\n' |
        $compiler "$@" -x c - -o "$program" || status=1
    rm -f "$program"
    return $status
}

for purpose in "$@"; do
    case $purpose in
    build)
        need 'gcc libc6-dev' gcc can_link "${CC:-cc}"
        need cmake cmake command -v cmake
        need pkg-config pkgconf-pkg-config command -v pkg-config
        need libyaml-dev libyaml-devel pkg-config --exists yaml-0.1
        need libjansson-dev jansson-devel pkg-config --exists jansson
        need zlib1g-dev zlib-devel pkg-config --exists zlib
        want libjs-vega has_vega
        want coinor-libcbc-dev pkg-config --exists cbc
        want libibverbs-dev pkg-config --exists libibverbs
        want libhiredis-dev pkg-config --exists hiredis
        want libopenmpi-dev pkg-config --exists ompi-c
        ;;
    test)
        need libcmocka-dev libcmocka-devel pkg-config --exists cmocka
        need iproute2 iproute-tc has_admin_tool tc
        need nftables nftables has_admin_tool nft
        want chromium has_chromium
        want 'python3-pandas python3-jsonschema python3-yaml' \
            /usr/bin/python3 -c 'import pandas, jsonschema, yaml'
        want 'dpkg-dev file' sh -c 'command -v dpkg-shlibdeps && command -v file'
        want groff-base command -v groff
        ;;
    slurm) # apart from `test`, since these packages install services
        want munge has_admin_tool munged
        want slurmctld has_admin_tool slurmctld
        want slurmd has_admin_tool slurmd
        want slurm-client command -v sbatch
        ;;
    router) # likewise
        want frr test -x /usr/lib/frr/bgpd -o -x /usr/libexec/frr/bgpd
        want redis-server command -v redis-server
        ;;
    lint)
        need clang-format clang-tools-extra command -v clang-format
        need clang-tidy clang-tools-extra command -v clang-tidy
        need flake8 python3-flake8 command -v flake8
        need mypy python3-mypy command -v mypy
        ;;
    sanitize)
        need 'clang libclang-rt-dev' 'clang compiler-rt' can_link clang -fsanitize=address
        need g++ gcc-c++ can_link clang -lstdc++ # libFuzzer is C++
        ;;
    package)
        need dpkg-dev dpkg-dev command -v dpkg-shlibdeps
        need file file command -v file
        ;;
    bench)
        need python3 python3 command -v python3
        need valgrind valgrind command -v valgrind
        ;;
    studies)
        need python3 python3 command -v python3
        ;;
    *)
        echo "$0: no purpose '$purpose'; give build, test, slurm, router, lint, sanitize, package, bench or studies" >&2
        exit 2
        ;;
    esac
done
[ -n "$apt$optional" ] || exit 0

go_without() {
    echo "Going on without:$optional. See report.md, aggregation.md, transfer.md and scale.md in docs/ for what that leaves out." >&2
    exit 0
}

give_up() {
    [ -n "$apt" ] || go_without
    {
        echo "$1 Install these, or your system's equivalents, and try again:"
        echo "  Debian, Ubuntu: apt-get install$apt"
        echo "  Fedora, RHEL:   dnf install$dnf"
    } >&2
    exit 1
}

command -v apt-get >/dev/null || give_up "Some packages are missing."
sudo=''
if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || give_up "Some packages are missing, and there is no sudo."
    sudo=sudo
fi
echo "Installing missing packages with ${sudo:+sudo }apt-get:$apt$optional"
$sudo apt-get update -qq || echo "apt-get update failed; trying with the lists at hand." >&2

apt_install() {
    # shellcheck disable=SC2086 # the packages are separate words
    [ -z "$1" ] ||
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $1
}

apt_install "$apt" || give_up "The installation failed."
apt_install "$optional" || go_without

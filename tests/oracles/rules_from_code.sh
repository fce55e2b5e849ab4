#!/bin/sh
# rules_from_code.sh PROGRAM TRIPLE LEAST_PERCENT_KNOWN [FLAGS...]
# Runs PROGRAM on the toolchain's C library or, given flags, on plumb's unwinder built with them.
set -eu
program=$1 triple=$2 least=$3
shift 3
if ! command -v "$triple-gcc" >/dev/null; then
	echo "skipped: $triple-gcc is not installed"
	exit 77
fi
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
subject=/usr/$triple/lib/libc.so.6
if [ $# -gt 0 ]; then
	subject=$scratch/subject
	source=$(dirname "$0")/../../src
	"$triple-gcc" -g -shared -fPIC -fvisibility=hidden -I"$source" -idirafter /usr/include \
		-idirafter "/usr/include/$(gcc -print-multiarch)" "$@" \
		"$source"/unwind/*/[ces]*.c -o "$subject"
fi
"$triple-objcopy" --strip-all -R '.eh_frame*' -R .note.gnu.build-id -R .gnu_debuglink "$subject" \
	"$scratch/bare" 2>/dev/null
"$program" "$subject" "$scratch/bare" "$least"

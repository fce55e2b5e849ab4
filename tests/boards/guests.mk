# The guests' kernels and busyboxes. Remove $(BUILD)/guests to get newer ones.

here = tests/boards
guests = $(BUILD)/guests
flavour_armhf = armmp
flavour_arm64 = arm64
x86_suites = bullseye bookworm trixie trixie-backports
export JOBS

.PHONY: all
.NOTPARALLEL:
.SILENT:

all: $(foreach arch,armhf arm64 powerpc,$(guests)/$(arch)/kernel) $(guests)/powerpc/busybox
all: $(foreach suite,$(x86_suites),$(guests)/x86-$(suite)/kernel)

$(guests)/x86-%/kernel:
	echo "Fetching the kernel of $* for x86-64"
	SUITE=$* $(here)/fetch-debian-guest $(BUILD)/apt amd64 amd64 $(@D)

$(guests)/armhf/kernel $(guests)/arm64/kernel: $(guests)/%/kernel:
	echo "Fetching the kernel for $*"
	$(here)/fetch-debian-guest $(BUILD)/apt $* $(flavour_$*) $(@D)

$(guests)/powerpc/kernel: $(here)/powerpc-kernel.config
	echo "Building the kernel for powerpc, which takes some minutes"
	$(here)/build-powerpc-kernel $(BUILD)/apt $(@D)

$(guests)/powerpc/busybox:
	echo "Building busybox for powerpc"
	$(here)/build-powerpc-busybox $(BUILD)/apt $(@D)

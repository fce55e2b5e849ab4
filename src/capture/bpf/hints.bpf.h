/* The table that the recorder shares with the program that copies stacks. */
#pragma once

#include "base/walk_hints.h"
#include "capture/bpf/kernel_types.bpf.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct walk_hints));
} hints SEC(".maps");

static __always_inline struct walk_hints *all_hints(void)
{
	__u32 only = 0;

	return bpf_map_lookup_elem(&hints, &only);
}

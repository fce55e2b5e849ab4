/* The rings that the CPU writes a hardware trace to: one for each CPU, or for each thread. Each
 * belongs to the first event that is opened there, as does a small channel for the kernel's notes
 * on it. */
#pragma once

#include "capture/sampling/channels.h"

struct aux_ring {
	int32_t cpu, tid; /* one of them is -1 */
	struct id_list fds; /* of its events, which it does not own */
	struct channel channel; /* until trace_rings_share_channels */
	struct perf_event_mmap_page *control;
	const uint8_t *bytes;
	uint64_t tail;
};

/* All zeroes is none. */
struct trace_rings {
	const struct trace_choice *choice;
	enum auxtrace_type type;
	size_t size; /* of each */
	bool is_on;
	ARRAY(struct aux_ring) all;
};

/* Completes the attributes of the choice's event. */
void trace_rings_prepare(struct trace_rings *rings, const struct trace_choice *choice,
			 const struct event_list *list);

/* For each descriptor of that event. `cpu` is -1 if it follows its thread. */
bool trace_rings_connect(struct trace_rings *rings, int fd, int cpu, pid_t tid,
			 struct error *error);

/* Once all are connected. Close the rings before the channels. */
void trace_rings_share_channels(struct trace_rings *rings, struct channels *channels);

struct auxtrace_info trace_rings_describe(const struct trace_rings *rings, bool takes_all_tasks);

/* Appends copies of what is new in them, or with --snapshot of their latest bytes. */
void trace_rings_read(struct trace_rings *rings, struct auxtrace_buffers *buffers);

void trace_rings_close(struct trace_rings *rings);

/* Stores what was there before a recording began, and of which the kernel will say nothing. */
#pragma once

#include "commands/record_output.h"

void snapshot_kernel(struct record_output *output);

/* Stores the names and mappings of those of the target's processes that are running. */
void snapshot_tasks(struct record_output *output, const struct target *target);

/* These two are for when the events have just started. */
void snapshot_files(struct record_output *output, const struct target *target, pid_t command,
		    const struct collector *collector);
void snapshot_waits(struct record_output *output, const struct samplers *samplers,
		    const struct event *off_cpu, const struct collector *collector);

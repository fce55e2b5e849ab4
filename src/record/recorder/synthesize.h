/* Synthesizes records of what was there before a recording began, since the kernel will not. */
#pragma once

#include "record/recorder/output.h"

/* Does nothing if no event samples the kernel. */
void synthesize_kernel(struct record_output *output);

/* Stores the names and mappings of those of the target's processes that are running. */
void synthesize_tasks(struct record_output *output, const struct record_settings *settings,
		      const struct target *target, pid_t command);

/* Stores the cgroups, and the namespaces of the processes that the store knows, if they are kept.
 */
void synthesize_containers(struct record_output *output, const struct record_settings *settings);

/* These two are for when the events have just started. */
void synthesize_files(struct record_output *output, const struct target *target, pid_t command,
		      const struct collector *collector);
void synthesize_waits(struct record_output *output, const struct samplers *samplers,
		      const struct collector *collector, bool is_at_start);

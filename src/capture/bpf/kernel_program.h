/* Loads one of the BPF objects that are built into plumb. Each writes to the rings through a map
 * named "rings", and has one structure of constants. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

enum kernel_object { OBJECT_STACK_COPIER, OBJECT_AUGMENTER, OBJECT_SCHEDULER };

struct map_size {
	const char *name;
	uint32_t entries;
};

struct kernel_program_settings {
	enum kernel_object object;
	const char *const *entry_points; /* those to load; any may be NULL */
	size_t entry_point_count;
	const void *constants;
	size_t constants_size;
	const struct map_size *maps;
	size_t map_count;
};

struct kernel_program;

/* On failure the error completes the sentence "BPF was not used, because". */
struct kernel_program *kernel_program_load(const struct kernel_program_settings *settings,
					   struct error *error);

/* Maps the one value of a map into this process, until the program is freed. NULL on failure. */
void *kernel_program_share(struct kernel_program *program, const char *map_name);

struct bpf_output {
	int cpu;
	int index; /* in "rings" */
	clockid_t clock; /* of its ring */
	bool wakes_recorder; /* with every record */
};

/* Opens an event through which the program writes, disabled. Returns it, or -1 with errno set. */
int kernel_program_open_output(struct kernel_program *program, struct bpf_output place);

/* Makes it run at each sample of an event, and of those that inherit it or share its tracepoint.
 * On failure, errno says why. */
bool kernel_program_attach(struct kernel_program *program, const char *entry_point, int event_fd);

/* Hangs it where its section's name says, until the program is freed. */
bool kernel_program_start(struct kernel_program *program, const char *entry_point);

/* Runs an iterator to its end, and appends what it writes. */
bool kernel_program_iterate(struct kernel_program *program, const char *entry_point,
			    struct buffer *out);

void kernel_program_free(struct kernel_program *program);

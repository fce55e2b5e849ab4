/* Gets the stack of a sample as addresses, from its chain, its stack copy or both. */
#pragma once

#include "machine/state/machine.h"
#include "perfdata/language_frames.h"

/* About as many as a record holds. */
enum { MOST_STORED_FRAMES = 8192 };

/* Leaf first. The arrays last until the next walk. */
struct walked_stack {
	const uint64_t *kernel, *user;
	size_t kernel_count, user_count;
	/* Else, as in the kernel's part, all but the first are return addresses. */
	bool user_has_lookup_addresses;
	enum stop_reason stop;
	/* With any of these, a stack may be longer than its limit, which is for what is shown. */
	struct hosted_frame *hosted;
	size_t hosted_count;
};

struct walker;

/* `machine_name` is as uname gave it where the samples were taken. `hints`, unless NULL, gets what
 * the walks teach. */
struct walker *walker_new(const char *machine_name, struct walk_hints *hints);

/* Gives at most `limit` frames. It may change `process` to the program that it was before an exec.
 */
struct walked_stack walker_walk(struct walker *walker, const struct sample *sample,
				struct process **process, size_t limit);

/* Whether the sample has what the frames of languages need. */
bool walker_can_read_languages(const struct sample *sample);

/* Appends the sample with `stack` as its chain, in the form that file-format.md calls resolved.
 * That must be the result of the latest walk, with at most walker_room frames. */
void walker_encode_sample(struct walker *walker, struct buffer *out, const struct sample *sample,
			  const struct walked_stack *stack);

static inline size_t walker_room(const struct sample *sample)
{
	size_t contexts = 2, period = 1; /* which may yet be added */

	return size_max(sample_chain_room(sample), contexts + period) - contexts - period;
}

struct frame_registers {
	uint64_t sp, pc, fp; /* the last is 0 if it is not known */
};

/* Gives a sample only those. `values` must last as long as it does. */
void walker_make_registers(const struct walker *walker, struct frame_registers known,
			   uint64_t values[3], struct sample_registers *registers);

/* The user stack pointer among a sample's registers, or 0. */
uint64_t walker_stack_pointer(const struct walker *walker, const struct sample *sample);

void walker_free(struct walker *walker);

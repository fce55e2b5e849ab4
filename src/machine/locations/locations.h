/* Every distinct place in the code that samples have been in, numbered from 0. Processes that map
 * the same binary share them, and each gets its names once. */
#pragma once

#include "base/progress.h"
#include "binary/symbols/symbolize.h"
#include "machine/walker/walker.h"

/* In a branch history, the ends of a branch are told from callers at the same place. */
enum branch_end { NOT_A_BRANCH, BRANCH_SOURCE, BRANCH_TARGET, BRANCH_LOOP };

enum frame_kind {
	FRAME_NATIVE, /* code in a binary or the kernel, or at an address that nothing maps */
	FRAME_GENERATED, /* code that a runtime made */
	FRAME_LANGUAGE, /* a line of Python, Java or JavaScript; the offset is its place */
	FRAME_WAIT, /* says that or why a thread waited; the offset is the number of its name */
	FRAME_CUT, /* ends a stack that was cut; the offset is an enum stop_reason */
};

struct location {
	struct binary *binary; /* NULL when nothing was mapped there, and for a wait or a cut */
	uint64_t offset; /* where its names are looked up; without a binary, an address */
	struct frame_list names; /* empty until asked for */
	uint32_t code_name; /* 1 more than the index of its name among the recording's, or 0 */
	bool in_kernel;
	bool is_return_address; /* as recorded, it was one more than `offset` */
	uint8_t kind; /* enum frame_kind */
	bool has_lines; /* though the detail has none */
	uint8_t branch_end; /* enum branch_end */
	uint8_t role; /* stacks.c's own */
	uint8_t machinery; /* weave.c's own */
};

static inline bool location_is_cut(const struct location *location)
{
	return location->kind == FRAME_CUT;
}

static inline bool location_is_wait(const struct location *location)
{
	return location->kind == FRAME_WAIT;
}

/* One function at a location. */
struct frame_ref {
	uint32_t location;
	uint32_t depth; /* counts outwards through the location's names */
};

struct frame_refs {
	struct frame_ref *items;
	size_t count, capacity;
};

/* Leaf first. A stack that was cut ends with a location that says why. */
struct stack {
	const uint32_t *locations;
	size_t count;
};

struct locations {
	ARRAY(struct location) all;
	struct name_detail detail;
	bool shows_interpreter; /* see weave.h */

	struct namesakes *namesakes, own_namesakes;
	struct machine *machine;
	struct map by_place, by_code_name;
	struct recent_address *recent;
	ARRAY(uint32_t) by_language_place; /* 1 more than the number, or 0 */
	struct interner wait_names;
	ARRAY(uint32_t) stack;
	struct arena arena;
};

/* With `compared_with`, which must outlast them, a function has the same name in both. */
struct locations *locations_new(struct machine *machine, struct name_detail detail,
				const struct locations *compared_with);

/* Where a sample was taken. */
uint32_t locations_of_sample(struct locations *locations, const struct sample *sample,
			     const struct process *process);

/* A branch does not say whether its addresses are the kernel's. */
uint32_t locations_of_branch(struct locations *locations, const struct process *process,
			     uint64_t address, enum branch_end end);

uint32_t locations_in_binary(struct locations *locations, struct binary *binary, uint64_t offset);

/* The source of a branch, where it stands for a loop that has been folded. */
uint32_t locations_of_loop(struct locations *locations, uint32_t source);

uint32_t locations_in_kernel(struct locations *locations, uint64_t address, bool is_return_address);

/* For one of the recording's places. */
uint32_t locations_of_place(struct locations *locations, uint32_t place);

/* The function of a location of kind FRAME_LANGUAGE that the others there are inlined in. */
const struct language_function *locations_language_function(const struct locations *locations,
							    const struct location *location);

uint32_t locations_of_user_frame(struct locations *locations, const struct walked_stack *walked,
				 const struct process *process, size_t index);

/* Stores one for each of its user frames. */
void locations_of_user_part(struct locations *locations, const struct walked_stack *walked,
			    const struct process *process, uint32_t *ids);

struct frame_list locations_names(struct locations *locations, uint32_t id);

/* The same with lines, whatever the detail. */
struct frame_list locations_lines(struct locations *locations, uint32_t id);

/* As stored, or NULL. */
const char *locations_symbol(const struct locations *locations, const struct location *location);

/* Looks up the names of all locations, on all CPUs, and tells namesakes apart. */
void locations_symbolize_all(struct locations *locations, struct progress *progress);

/* For each binary, whether a location needs it. The caller frees it. */
bool *locations_binaries_hit(const struct locations *locations);

/* Replaces `frames` with those of a stack, inlined ones too. Past `limit` it is marked as cut. */
void locations_expand(struct locations *locations, struct stack stack, size_t limit,
		      struct frame_refs *frames);

/* The location that marks a cut. */
uint32_t locations_cut(struct locations *locations, enum stop_reason reason);

/* A location that is no code, and has that name. */
uint32_t locations_wait(struct locations *locations, const char *name);

/* For a live session: drops the locations of binaries that are closed and have none in use, and
 * those in no binary. `ids` says which are in use, by anything but MAP_ABSENT, and gets their new
 * numbers. */
void locations_drop_unused(struct locations *locations, uint32_t *ids);

void locations_free(struct locations *locations);

/* As recorded, and as perf prints it. */
static inline uint64_t location_shown_offset(const struct location *location)
{
	return location->kind >= FRAME_LANGUAGE ? 0
						: location->offset + location->is_return_address;
}

static inline const char *location_binary_name(const struct location *location)
{
	return location->binary ? location->binary->short_name : "[unknown]";
}

/* Where in one function its samples were. */
#pragma once

#include "analysis/profile/tally.h"
#include "binary/disasm/listing.h"

struct annotated_function {
	struct binary *binary;
	const char *name;
	uint64_t start, end; /* offsets; or in a language, lines */
	const struct function *identity; /* only in a language */
	uint32_t event;
	struct weight weight;
};

struct function_list {
	struct annotated_function *items;
	size_t count, capacity;
};

/* The function with the symbol that a location is in; or in a language, the innermost. Fails if
 * there is none. */
bool annotation_function_at(struct locations *locations, uint32_t location,
			    struct annotated_function *function);

/* Those that have samples and pass the filter: by event, and then the heaviest first. With `name`,
 * only those that are called so, or in which a function of that name has samples. */
struct function_list annotation_find_functions(const struct tally *tally, struct session *session,
					       const char *name);

struct instruction_counts {
	struct weight weight;
	/* Over all runs of the timed blocks that it is in. */
	double instructions, cycles;
	/* Of those that end with it. */
	uint64_t ending_runs, ending_cycles;
};

/* A function of a language has a line in the place of each instruction, with its number for an
 * offset. All zeroes but for `listing.is_intel` is an empty one. */
struct annotation {
	struct annotated_function function;
	struct listing listing;
	struct instruction_counts *counts; /* by instruction */
	struct weight event_total;
	bool has_cycles;
	const char *file; /* of those lines, or NULL */
	uint64_t recorded_at;
};

/* The error says why that function cannot be shown. Free the annotation even then. */
bool annotation_make(struct annotation *annotation, const struct annotated_function *function,
		     const struct tally *tally, const struct session *session, struct error *error);

/* Takes the counts anew. */
void annotation_weigh(struct annotation *annotation, const struct tally *tally,
		      const struct session *session);

/* The index of the instruction that an offset is in, or SIZE_MAX. */
size_t annotation_find(const struct annotation *annotation, uint64_t offset);

void annotation_free(struct annotation *annotation);

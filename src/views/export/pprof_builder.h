/* Makes a profile in pprof's format, sample by sample. It copies the names that it needs. */
#pragma once

#include "machine/locations/locations.h"

struct pprof_builder;

enum pprof_unnamed {
	UNNAMED_WITHOUT_LINES, /* so that a reader can look them up by their build ids */
	UNNAMED_BY_BINARY, /* for one that would leave those out of its stacks */
};

/* The numbers of the locations must stay as they are until it is finished. */
struct pprof_builder *pprof_builder_new(const struct locations *locations,
					enum pprof_unnamed unnamed);

/* Add all of them before any sample. The first is the count of samples, and the second is what
 * the period is of. */
void pprof_builder_add_type(struct pprof_builder *builder, const char *name, const char *unit);

/* pprof takes the first that is added, or met in a stack, for the program. */
void pprof_builder_add_binary(struct pprof_builder *builder, const struct binary *binary);

struct pprof_label {
	const char *key, *text; /* the second is NULL for a number */
	int64_t number;
};

/* The values of the sample with that stack and those labels, one for each type, for the caller to
 * add to. The stack's locations have their names. */
int64_t *pprof_builder_sample(struct pprof_builder *builder, struct stack stack,
			      const struct pprof_label *labels, size_t label_count);

/* The id of a location that has its names. */
uint64_t pprof_builder_location(struct pprof_builder *builder, uint32_t id);

enum { MOST_PASSED_LABELS = 4 };

/* For many samples: appends one at once, ahead of the rest of the profile, and keeps nothing of it.
 * `ids` are those of its locations, leaf first, as varints. */
void pprof_builder_pass_sample(struct pprof_builder *builder, struct buffer *out, struct cursor ids,
			       int64_t *values, const struct pprof_label *labels,
			       size_t label_count);

/* Appends the profile, not yet compressed, and frees the builder. `start` is in nanoseconds since
 * 1970, or 0. */
void pprof_builder_finish(struct pprof_builder *builder, uint64_t start, uint64_t duration,
			  struct buffer *out);

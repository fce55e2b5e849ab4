/* Something that is wrong, in words for the user. All its text is safe to print. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

/* One binary or event that a finding is about. */
struct finding_part {
	const char *text;
	uint64_t samples;
};

struct finding {
	const char *id; /* scripts depend on it, so it never changes */
	uint64_t samples;
	uint64_t out_of; /* 0 when it is not about samples */
	double weight; /* if not 0, what they count for by their periods, out of the same */
	/* When it is about samples, what follows "N samples". One line without a full stop. */
	const char *fault;
	const char *remedy; /* whole sentences */
	bool is_told_as_gap; /* session_tell_losses says the same */
	bool is_harmless; /* to what plumb itself shows */
	ARRAY(struct finding_part) parts;
};

/* All zeroes is an empty list. */
struct findings {
	ARRAY(struct finding) all;
	struct arena text;
};

/* The result lasts until the next is added. */
struct finding *findings_add(struct findings *findings, struct finding finding);

static inline void finding_add_part(struct finding *finding, const char *text, uint64_t samples)
{
	array_push(&finding->parts, (struct finding_part){ text, samples });
}

/* Orders findings, and the parts of each, by descending samples. */
void findings_sort(struct findings *findings);

/* In percent, by period where that is known. */
double finding_share(const struct finding *finding);

/* Whether it belongs where there is room for only what matters. */
static inline bool finding_is_notable(const struct finding *finding)
{
	return !finding->is_harmless &&
	       (!finding->out_of || (finding->samples > 1 && finding_share(finding) >= 1));
}

/* "12 of 40 samples (30.0%) were lost", without the parts. */
const char *finding_headline(const struct finding *finding, struct arena *arena);

void findings_free(struct findings *findings);

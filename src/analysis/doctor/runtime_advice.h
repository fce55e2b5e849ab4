/* What to tell the users of each language's runtime, which is known by the name of its binary. */
#pragma once

#include "analysis/doctor/finding.h"
#include "binary/catalog/catalog.h"

enum advice_topic { ADVICE_ON_STACKS, ADVICE_ON_NAMES, ADVICE_TOPIC_COUNT };

/* Whole sentences, for the runtimes that the catalog has. It is never empty. */
const char *runtime_advice_for_generated_code(const struct catalog *catalog,
					      enum advice_topic topic, struct arena *arena);

/* For stacks that end in that binary, or NULL if it is no runtime's. */
const char *runtime_advice_for_binary(struct binary *binary);

/* Adds a finding for each runtime whose frames plumb does not read, if it has samples. Those are by
 * the ids of binaries. */
void runtime_advice_add_unread(const struct catalog *catalog, const uint64_t *samples,
			       struct findings *findings);

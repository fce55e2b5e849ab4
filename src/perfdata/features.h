/* Features: the optional sections that describe a recording. A file has them at its end, and a
 * pipe in records at its start. */
#pragma once

#include "base/buffer.h"
#include "perfdata/recording.h"

/* Adds what a feature says to `recording`, and skips one that it does not know. Fails if the
 * feature is shorter than its contents say. */
bool feature_decode(struct recording *recording, uint64_t feature, struct cursor section);

/* The same for bytes that will not last: it also adds a copy to the stored features. */
bool feature_decode_and_keep(struct recording *recording, uint64_t feature, struct cursor section);

/* One entry of FEATURE_BUILD_ID, which is also the body of a RECORD_BUILD_ID. */
bool feature_decode_build_id(struct recording *recording, uint16_t misc, struct cursor entry);

/* `type` is 0 in the feature, and RECORD_BUILD_ID for a record of its own. */
void feature_encode_build_id(struct buffer *out, uint32_t type,
			     const struct recorded_binary *binary);

/* Appends a feature, as it was stored if it was. Returns false, and adds nothing, if the recording
 * has nothing to put in it. */
bool feature_encode(const struct recording *recording, unsigned feature, struct buffer *out);

void feature_encode_string(struct buffer *out, const char *text);

/* Steps over one string, as features store them. It is not safe to print. */
const char *feature_next_string(struct cursor *section);

/* Writes a recording again: in time order and uncompressed, but in its own byte order, and with all
 * that plumb does not know of it as it was. */
#pragma once

#include "analysis/syscall/syscall_durations.h"
#include "session/session.h"

enum binaries_to_list { LIST_NO_MORE_BINARIES, LIST_USED_BINARIES, LIST_ALL_BINARIES };

struct rewrite_settings {
	const char *output; /* as writer_open takes it */
	bool unwinds; /* stack copies become chains */
	bool writes_jit_images, merges_sleeps;
	bool strips; /* all that a decoded trace had beside it, but tasks and mappings */
	enum binaries_to_list build_ids;
	bool puts_ids_in_mappings;
	ARRAY(struct recorded_binary) known_ids; /* for the binaries at those paths */
	const struct syscall_merging *merging; /* or NULL */
};

struct rewrite_totals {
	uint64_t unwound, cut;
	uint64_t merged, unpaired;
	uint64_t build_ids, jit_images;
};

/* The session passes all records, and none has been taken yet. On failure no file is left. */
bool rewrite(struct session *session, const struct rewrite_settings *settings,
	     struct rewrite_totals *totals, struct error *error);

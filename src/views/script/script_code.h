/* The instructions and the source that `script` prints. */
#pragma once

#include "binary/disasm/listing.h"
#include "views/annotate/source_files.h"
#include "views/script/script_frames.h"

/* Set `session` and `most_blocks`, and leave the rest as zeroes. */
struct script_code {
	struct session *session;
	uint64_t most_blocks; /* between branches; 0 for all */

	struct listing listing;
	struct source_files sources;
	const char *latest_file;
	uint32_t latest_line;
};

/* NULL if it is not known. It lasts until the next call. */
const struct listed_instruction *script_code_at(struct script_code *code, uint32_t location);

void script_code_add_bytes(struct buffer *out, const struct listed_instruction *instruction);

/* All that ran between the recorded branches, and from the last to the sample. */
void script_code_add_blocks(struct script_code *code, struct buffer *out,
			    const struct resolved_sample *resolved, unsigned effects);

/* On a new line, unless it is the one that was shown last. */
void script_code_add_source(struct script_code *code, struct buffer *out, uint32_t location);

void script_code_free(struct script_code *code);

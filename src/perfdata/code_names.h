/* The names of generated code, which plumb's recorder takes from perf maps and jitdumps. */
#pragma once

#include "perfdata/recording.h"

/* Appends a whole record. A name is late if samples that need it have been stored already. It then
 * also goes in a feature, so that a reader of the finished file has it in time. */
void code_name_encode(struct recording *recording, struct buffer *out, const struct code_name *name,
		      bool is_late);

/* These add to the recording's names. `body` follows the record's kind and id. */
void code_name_decode_record(struct recording *recording, struct cursor *body);
void code_names_decode_feature(struct recording *recording, struct cursor section);

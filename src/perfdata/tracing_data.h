/* Tracing data: the kernel's descriptions of the tracepoints in a recording. */
#pragma once

#include "perfdata/recording.h"

/* Takes in the formats, as far as `data` can be read, and names the tracepoints that were stored
 * without names. */
void tracing_data_decode(struct recording *recording, struct cursor data);

/* NULL if the event is no tracepoint, or the recording lacks its format. */
const struct tracepoint *tracing_data_format_of(const struct recording *recording,
						const struct event *event);

struct format_file {
	const char *system, *text;
};

/* The text of tracefs's files. */
struct tracing_files {
	const char *header_page, *header_event, *printk_formats;
	ARRAY(struct format_file) formats;
	uint32_t page_size;
};

void tracing_data_encode(const struct tracing_files *files, struct buffer *out);

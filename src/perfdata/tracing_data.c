#include "perfdata/tracing_data.h"

#include <inttypes.h>
#include <stdio.h>

static struct cursor next_file(struct cursor *data)
{
	return cursor_split(data, 1, cursor_u64(data));
}

static void name_from_format(struct recording *recording, const char *system, struct cursor format)
{
	char start[256] = "", name[128], digits[20], full_name[256];

	if (format.left)
		memcpy(start, format.at, size_min(format.left, sizeof start - 1));
	if (sscanf(start, "name: %127s ID: %19[0-9]", name, digits) != 2)
		return;
	snprintf(full_name, sizeof full_name, "%.127s:%s", system, name);
	recording_name_events(recording, PERF_TYPE_TRACEPOINT, strtoumax(digits, NULL, 10),
			      full_name);
}

void tracing_data_name_events(struct recording *recording, struct cursor data)
{
	cursor_string(&data); /* a magic number and a version */
	data.swapped = cursor_u8(&data) != HOST_IS_BIG_ENDIAN;
	cursor_take(&data, 1 + sizeof(uint32_t)); /* the sizes of a long and of a page */
	for (int header = 0; header < 2; header++) {
		cursor_string(&data);
		next_file(&data);
	}
	for (uint32_t left = cursor_u32(&data); left && !data.overrun; left--)
		name_from_format(recording, "ftrace", next_file(&data));
	for (uint32_t systems = cursor_u32(&data); systems && !data.overrun; systems--) {
		const char *system = cursor_string(&data);

		for (uint32_t left = cursor_u32(&data); left && !data.overrun; left--)
			name_from_format(recording, system, next_file(&data));
	}
}

/* Makes recordings as perf would on a machine of either byte order. */
#pragma once

#include "encoder.h"
#include "perfdata/format.h"

#define BUILT_HOSTNAME "builder"

/* The fields that build_sample and build_comm write. */
#define PLAIN_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

enum { FIRST_EVENT_ID = 100, BUILT_PID = 41, BUILT_TID = 42, FORM_COUNT = 12 };

struct form {
	bool big_endian, pipe;
	uint32_t packing; /* RECORD_COMPRESSED, RECORD_COMPRESSED2 or 0 */
	size_t chunk_size; /* records are cut into pieces of this size to be compressed */
};

/* A place between two stored records. */
struct boundary {
	size_t offset;
	size_t records_before; /* how many bytes of the caller's records */
};

struct built_recording {
	struct encoder stored;
	ARRAY(struct boundary) boundaries; /* the first is where the header ends */
};

/* Each combination, for the numbers below FORM_COUNT. */
struct form form_numbered(unsigned number);

size_t build_record_start(struct encoder *records, uint32_t type, uint16_t misc);
void build_record_end(struct encoder *records, size_t start);
void build_sample(struct encoder *records, unsigned event, uint64_t time, uint64_t ip);
void build_comm(struct encoder *records, unsigned event, uint64_t time, const char *name);
void build_round_end(struct encoder *records);

/* The events get ids from FIRST_EVENT_ID up. */
struct built_recording build_recording(struct form form, const struct perf_event_attr *attrs,
				       size_t attr_count, const struct encoder *records);
void built_recording_free(struct built_recording *built);

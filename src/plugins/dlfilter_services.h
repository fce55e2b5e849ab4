/* What a filter built for perf can ask of plumb. */
#pragma once

#include "binary/disasm/disassembler.h"
#include "plugins/dlfilter_abi.h"
#include "session/session.h"

enum { LONGEST_INSTRUCTION = 16 };

/* The `context` of all services. Set `session`, `arguments` and `argument_count`, and leave the
 * rest as zeroes. */
struct dlfilter_context {
	struct session *session;
	char **arguments;
	int argument_count;

	const struct resolved_sample *resolved; /* NULL outside a sample */
	bool passes_filters;
	struct dlfilter_sample sample;

	struct dlfilter_place place_of_sample, place_of_address;
	uint8_t instruction[LONGEST_INSTRUCTION];
	struct disassembler *disassembler;
	ARRAY(uint64_t) chain;
	ARRAY(struct perf_branch_entry) branches;
};

extern const struct dlfilter_services dlfilter_services;

void dlfilter_context_set_sample(struct dlfilter_context *context,
				 const struct resolved_sample *resolved, bool passes_filters);

void dlfilter_context_free(struct dlfilter_context *context);

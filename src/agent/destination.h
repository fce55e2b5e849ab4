/* Where the agent sends its profiles, from its flags and OpenTelemetry's variables. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/text_list.h"

#include <stdint.h>

/* Each may be NULL. */
struct destination_flags {
	const char *otlp, *pyroscope, *headers_file;
	struct tls_files {
		const char *authorities, *certificate, *key;
	} tls;
};

/* The address and the headers may hold secrets, so messages have only `shown`. */
struct destination {
	enum { TO_FOLDER, TO_OTLP, TO_PYROSCOPE } protocol;
	const char *url, *shown;
	struct text_list headers; /* each as NAME: VALUE */
	struct tls_files tls;
	uint64_t timeout_ms;
	bool gzips;
	struct arena texts;
};

/* Free it even if this fails. */
bool destination_choose(struct destination *destination, const struct destination_flags *flags,
			struct error *error);

/* Appends the names and values of a list such as OTEL_RESOURCE_ATTRIBUTES, in turn. */
bool destination_read_pairs(const char *variable, struct arena *arena, struct text_list *pairs,
			    struct error *error);

void destination_free(struct destination *destination);

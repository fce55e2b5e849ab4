/* Pairs the samples of one tracepoint with those of another that ends what it began. */
#pragma once

#include "session/gaps_stage.h"
#include "session/session.h"

struct call {
	uint64_t start, length;
	const struct thread *thread;
	const char *comm;
	uint32_t stack; /* at its entry */
	struct buffer entry_raw, exit_raw;
};

/* The calls that have one value in a field. */
struct call_group {
	uint32_t value; /* among the pairs' */
	uint64_t count, total, longest;
};

struct pairing {
	const char *entry, *exit; /* names of events; NULL to work them out */
	const char *key; /* a field that both have; NULL to pair within each thread */
	const char *grouped_by; /* a field of either, or NULL */
	bool masks_numbers; /* in its text */
	uint64_t most_slowest;
};

/* Set `session`, and leave the rest as zeroes. */
struct call_pairs {
	struct session *session;
	const struct event *entry, *exit;
	const struct tracepoint *entry_format, *exit_format;
	const struct tracepoint_field *grouped_by;
	ARRAY(uint64_t) lengths; /* in order */
	ARRAY(struct call) slowest; /* first */
	ARRAY(struct call_group) groups; /* the longest in all first */
	struct interner values; /* that field's bytes */
	struct interner stacks;
	uint64_t without_exit, without_entry, unsure;

	const struct tracepoint_field *keys[2];
	bool is_grouped_by_exit, masks_numbers;
	struct buffer masked;
	uint64_t slow_from; /* no shorter call can be among the slowest */
	struct interner open_keys;
	ARRAY(struct open_calls) open;
	struct gaps gaps;
};

/* Reads the session to its end. */
bool call_pairs_read(struct call_pairs *pairs, const struct pairing *pairing, struct error *error);

void call_pairs_free(struct call_pairs *pairs);

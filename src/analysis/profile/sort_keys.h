/* The keys of --sort. All that is particular to one is in its row of the table in sort_keys.c. */
#pragma once

#include "session/session.h"

/* A key's value is one of these. Equal values have equal bits, texts too. */
union sort_value {
	uint64_t number;
	const char *text;
	const struct thread *thread;
};

/* A pointer may be narrower than the union, whose other bits must be 0. */
static inline union sort_value sort_value_of_text(const char *text)
{
	union sort_value value = { .number = 0 };

	value.text = text;
	return value;
}

static inline union sort_value sort_value_of_thread(const struct thread *thread)
{
	union sort_value value = { .number = 0 };

	value.thread = thread;
	return value;
}

/* What a key is about, which decides how it gets its value. */
enum sort_subject {
	/* From `get`. */
	ABOUT_THREAD,
	ABOUT_SAMPLE,
	ABOUT_BRANCH,
	/* The text of a tracepoint's fields, which is made once all samples are read. */
	ABOUT_PAYLOAD,
	/* From `describe`. */
	ABOUT_CODE, /* of a frame or, as in perf, of a branch's target */
	ABOUT_BRANCH_SOURCE,
	ABOUT_BRANCH_TARGET,
	/* A sum over a row, by which rows are ordered but not told apart. */
	ABOUT_MEASURE,
};

enum measure {
	MEASURE_OVERHEAD,
	MEASURE_CHILDREN,
	MEASURE_SAMPLES,
	MEASURE_PERIOD,
	/* These need struct extra_sums. */
	MEASURE_LATENCY,
	MEASURE_LATENCY_CHILDREN,
	MEASURE_KERNEL, /* in the order of their modes */
	MEASURE_USER,
	MEASURE_GUEST_KERNEL = MEASURE_USER + 2,
	MEASURE_GUEST_USER,
	MEASURE_WEIGHT1,
	MEASURE_WEIGHT2,
	MEASURE_WEIGHT3,
};

struct sort_input {
	const struct resolved_sample *resolved;
	struct machine *machine;
	const struct branch *branch; /* NULL unless branches are counted */
	const struct sort_key *key;
	uint64_t time_quantum;
	const char *parent; /* the function of --parent, or NULL */
};

/* Takes over `text`. */
static inline union sort_value sort_value_of_buffer(const struct sort_input *input,
						    struct buffer *text)
{
	const char *kept = intern_text(&input->machine->comms, buffer_text(text));

	array_free(text);
	return sort_value_of_text(kept);
}

struct sort_key {
	const char *name, *title, *help;
	enum sort_subject subject;
	uint64_t needs; /* PERF_SAMPLE_ bits */
	enum measure measure;
	const struct sort_key *in_full; /* for --ns and --full-source-path; or NULL */

	union sort_value (*get)(const struct sort_input *input);
	void (*describe)(struct buffer *out, const struct location *location,
			 const struct frame *frame);
	int (*compare)(union sort_value a, union sort_value b); /* NULL for text */
	void (*print)(struct buffer *out, union sort_value value); /* NULL for text */

	bool is_summed; /* its number is shown times the row's samples */
	bool holds_thread; /* in its value, so that thread must be kept */
	bool names_binary, names_function, needs_lines;
	bool goes_by_function; /* it says the same of all places in one */
	bool shows_cuts; /* which would else pass for unknown code */
	bool is_comparable; /* it means the same in two recordings */
	bool is_always_padded; /* even as the last column, as in perf */
	bool is_field; /* of a tracepoint */
};

/* In the order in which abbreviations are tried. NULL after the last. */
const struct sort_key *sort_key_at(size_t index);

/* It must be there. */
const struct sort_key *sort_key_named(const char *name);

/* For a tracepoint's field, as FIELD or EVENT.FIELD. `name` must outlast it. */
struct sort_key sort_key_of_field(const char *name);
/* Its field in that event, or NULL. */
const struct tracepoint_field *sort_key_field_in(const struct sort_key *key,
						 const struct recording *recording,
						 const struct event *event);

static inline bool sort_key_is(const struct sort_key *key, const char *name)
{
	return text_equals(key->name, name);
}

static inline bool sort_key_needs_branches(const struct sort_key *key)
{
	return key->subject == ABOUT_BRANCH || key->subject == ABOUT_BRANCH_SOURCE ||
	       key->subject == ABOUT_BRANCH_TARGET;
}

static inline int sort_key_compare(const struct sort_key *key, union sort_value a,
				   union sort_value b)
{
	return key->compare ? key->compare(a, b) : strcmp(a.text, b.text);
}

static inline void sort_key_print(struct buffer *out, const struct sort_key *key,
				  union sort_value value)
{
	if (key->print)
		key->print(out, value);
	else
		buffer_add_text(out, value.text);
}

/* Writes JSON as it comes, since some documents are too large to be built as objects first.
 *
 * `key` is a member's name, which is safe to print, or NULL in a list and at the top. */
#pragma once

#include "base/error.h"
#include "base/relay.h"

enum json_layout { JSON_TIGHT, JSON_AS_PERF_STAT, JSON_INDENTED };

/* Set the members above the gap, and leave the rest as zeroes. */
struct json {
	struct buffer *out;
	enum json_layout layout;
	struct relay *relay; /* unless NULL, `out` is what it is filling */

	unsigned depth;
	bool has_item; /* in the innermost object or list */
};

static inline struct json json_to_relay(struct relay *relay)
{
	return (struct json){ &relay->filling, JSON_TIGHT, .relay = relay };
}

/* Fails if this build has no JSON. Nothing else here may then be used. */
bool json_is_available(struct error *error);

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_list(struct json *json, const char *key);
void json_end_list(struct json *json);

/* `text` is safe to print. In the tight layout, so is the result inside an HTML script element. */
void json_add_text(struct json *json, const char *key, const char *text);
void json_add_count(struct json *json, const char *key, uint64_t count);
void json_add_integer(struct json *json, const char *key, int64_t number);
void json_add_real(struct json *json, const char *key, double number);

/* For what is JSON already. */
void json_add_literal(struct json *json, const char *key, const char *literal);

static inline void json_add_truth(struct json *json, const char *key, bool truth)
{
	json_add_literal(json, key, truth ? "true" : "false");
}

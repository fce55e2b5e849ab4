#include "views/text/json.h"

#include <inttypes.h>

#ifdef HAVE_JANSSON
#include <jansson.h>

bool json_is_available(struct error *error)
{
	(void)error;
	return true;
}

/* The caller frees the result. */
static char *encode(json_t *value)
{
	char *text =
		json_dumps(value ? value : json_null(), JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));

	json_decref(value);
	return allocated(text);
}

static char *encode_text(const char *text)
{
	return encode(json_string(text));
}

static char *encode_real(double number)
{
	return encode(json_real(number));
}
#else
bool json_is_available(struct error *error)
{
	return fail(error, "this plumb was built without JSON; libjansson-dev enables it");
}

static char *encode_text(const char *text)
{
	(void)text;
	abort();
}

static char *encode_real(double number)
{
	(void)number;
	abort();
}
#endif

static void break_line(const struct json *json)
{
	buffer_add_text(json->out, "\n");
	buffer_fill(json->out, ' ', 2 * (size_t)json->depth);
}

static void add_key(const struct json *json, const char *key)
{
	static const char *const colons[] = {
		[JSON_TIGHT] = ":", [JSON_AS_PERF_STAT] = " : ", [JSON_INDENTED] = ": "
	};
	char *quoted = strpbrk(key, "\"\\") ? encode_text(key) : NULL;

	if (quoted)
		buffer_add_text(json->out, quoted);
	else
		buffer_format(json->out, "\"%s\"", key);
	buffer_add_text(json->out, colons[json->layout]);
	free(quoted);
}

static void begin_item(struct json *json, const char *key)
{
	if (json->relay)
		relay_pass(json->relay);
	if (json->has_item)
		array_push(json->out, ',');
	if (json->has_item && json->layout == JSON_AS_PERF_STAT)
		array_push(json->out, ' ');
	if (json->layout == JSON_INDENTED && json->depth)
		break_line(json);
	if (key)
		add_key(json, key);
	json->has_item = true;
}

static void begin(struct json *json, const char *key, const char *bracket)
{
	json_add_literal(json, key, bracket);
	json->depth++;
	json->has_item = false;
}

static void end(struct json *json, const char *bracket)
{
	json->depth--;
	if (json->layout == JSON_INDENTED && json->has_item)
		break_line(json);
	buffer_add_text(json->out, bracket);
	json->has_item = true;
}

void json_begin_object(struct json *json, const char *key)
{
	begin(json, key, "{");
}

void json_end_object(struct json *json)
{
	end(json, "}");
}

void json_begin_list(struct json *json, const char *key)
{
	begin(json, key, "[");
}

void json_end_list(struct json *json)
{
	end(json, "]");
}

void json_add_text(struct json *json, const char *key, const char *text)
{
	char *quoted = encode_text(text), *rest = quoted;

	begin_item(json, key);
	while (rest) {
		buffer_add_text(json->out, strsep(&rest, json->layout == JSON_TIGHT ? "<" : ""));
		buffer_add_text(json->out, rest ? "\\u003c" : "");
	}
	free(quoted);
}

void json_add_count(struct json *json, const char *key, uint64_t count)
{
	begin_item(json, key);
	buffer_add_decimal(json->out, count, 0);
}

void json_add_integer(struct json *json, const char *key, int64_t number)
{
	begin_item(json, key);
	buffer_format(json->out, "%" PRId64, number);
}

void json_add_real(struct json *json, const char *key, double number)
{
	char *text = encode_real(number);

	json_add_literal(json, key, text);
	free(text);
}

void json_add_literal(struct json *json, const char *key, const char *literal)
{
	begin_item(json, key);
	buffer_add_text(json->out, literal);
}

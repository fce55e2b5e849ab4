#include "views/json_text.h"

#ifdef HAVE_JANSSON
#include <jansson.h>

bool json_is_available(struct error *error)
{
	(void)error;
	return true;
}

void json_add_text(struct buffer *out, const char *text)
{
	json_t *value = allocated(json_string(text));
	char *quoted = allocated(json_dumps(value, JSON_ENCODE_ANY)), *rest = quoted;

	while (rest) {
		buffer_add_text(out, strsep(&rest, "<"));
		buffer_add_text(out, rest ? "\\u003c" : "");
	}
	free(quoted);
	json_decref(value);
}
#else
bool json_is_available(struct error *error)
{
	return fail(error, "this plumb was built without JSON; libjansson-dev enables it");
}

void json_add_text(struct buffer *out, const char *text)
{
	(void)out;
	(void)text;
	abort();
}
#endif

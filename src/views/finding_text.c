#include "views/finding_text.h"

#include "base/buffer.h"
#include "base/text.h"

#include <inttypes.h>

#ifdef HAVE_JANSSON
#include <jansson.h>
#endif

enum { MOST_PARTS_SHOWN = 10, LINE_WIDTH = 80 };

/* Folds at spaces, but not inside a command that the user may want to copy. */
static void print_paragraph(FILE *out, const char *text)
{
	size_t column = 0;

	for (const char *word = text; *word; word += strspn(word, " ")) {
		const char *end = *word == '`' ? strchrnul(word + 1, '`') : word;
		size_t length = text_starts_with(word, "sudo ")
					? strlen(word)
					: (size_t)(strchrnul(end, ' ') - word);

		if (column && column + 1 + length > LINE_WIDTH) {
			fputc('\n', out);
			column = 0;
		}
		column += (size_t)fprintf(out, "%s%.*s", column ? " " : "  ", (int)length, word);
		word += length;
	}
	fputc('\n', out);
}

void finding_text_print(FILE *out, const struct finding *finding)
{
	struct arena arena = { 0 };
	size_t shown = size_min(finding->parts.count, MOST_PARTS_SHOWN);

	fprintf(out, "%s: %s\n", finding->id, finding_headline(finding, &arena));
	for (size_t i = 0; i < shown; i++)
		fprintf(out, "%10" PRIu64 "  %s\n", finding->parts.items[i].samples,
			finding->parts.items[i].text);
	if (shown < finding->parts.count)
		fprintf(out, "%10s  and %zu more\n", "", finding->parts.count - shown);
	print_paragraph(out, finding->remedy);
	arena_free(&arena);
}

#ifdef HAVE_JANSSON

/* JSON takes only Unicode, where a C library's idea of UTF-8 may be wider. */
static json_t *json_text(char *text)
{
	json_t *value = json_string(text);

	for (char *at = text; !value && *at; at++)
		if (*at & 0x80)
			*at = '?';
	return value ? value : json_string(text);
}

static json_t *finding_to_json(const struct finding *finding)
{
	struct buffer message = { 0 };
	struct arena arena = { 0 };

	buffer_add_text(&message, finding_headline(finding, &arena));
	array_for_each (part, &finding->parts)
		buffer_format(&message, "%s %s (%" PRIu64 ")",
			      part == finding->parts.items ? ":" : ";", part->text, part->samples);
	array_push(&message, '\0');

	json_int_t samples =
		finding->samples > INT64_MAX ? INT64_MAX : (json_int_t)finding->samples;
	json_t *object =
		json_pack("{s:s, s:I, s:o, s:s}", "id", finding->id, "samples", samples, "message",
			  json_text((char *)message.items), "remedy", finding->remedy);

	array_free(&message);
	arena_free(&arena);
	return allocated(object);
}

void findings_json_print(FILE *out, const struct findings *findings)
{
	json_t *list = allocated(json_array());

	array_for_each (finding, &findings->all)
		json_array_append_new(list, finding_to_json(finding));

	json_t *document = allocated(json_pack("{s:o}", "findings", list));

	json_dumpf(document, out, JSON_INDENT(2));
	fputc('\n', out);
	json_decref(document);
}

#else

void findings_json_print(FILE *out, const struct findings *findings)
{
	(void)out;
	(void)findings;
}

#endif

#include "views/doctor/finding_text.h"

#include "base/buffer.h"
#include "base/text.h"

#include <inttypes.h>

enum { MOST_PARTS_SHOWN = 10, LINE_WIDTH = 80 };

void finding_text_add_paragraph(struct buffer *out, const char *text, size_t width)
{
	size_t column = 0;

	for (const char *word = text; *word; word += strspn(word, " ")) {
		const char *end = *word == '`' ? strchrnul(word + 1, '`') : word;
		size_t length = text_starts_with(word, "sudo ")
					? strlen(word)
					: (size_t)(strchrnul(end, ' ') - word);

		if (column && column + 1 + length > width) {
			buffer_add_text(out, "\n");
			column = 0;
		}
		buffer_format(out, "%s%.*s", column ? " " : "  ", (int)length, word);
		column += length + (column ? 1 : 2);
		word += length;
	}
	buffer_add_text(out, "\n");
}

void finding_text_print(FILE *out, const struct finding *finding)
{
	struct arena arena = { 0 };
	struct buffer remedy = { 0 };
	size_t shown = size_min(finding->parts.count, MOST_PARTS_SHOWN);

	fprintf(out, "%s: %s\n", finding->id, finding_headline(finding, &arena));
	for (size_t i = 0; i < shown; i++)
		fprintf(out, "%10" PRIu64 "  %s\n", finding->parts.items[i].samples,
			finding->parts.items[i].text);
	if (shown < finding->parts.count)
		fprintf(out, "%10s  and %zu more\n", "", finding->parts.count - shown);
	finding_text_add_paragraph(&remedy, finding->remedy, LINE_WIDTH);
	fputs(buffer_text(&remedy), out);
	array_free(&remedy);
	arena_free(&arena);
}

static void add_finding(struct json *json, const struct finding *finding)
{
	struct buffer message = { 0 };
	struct arena arena = { 0 };

	buffer_add_text(&message, finding_headline(finding, &arena));
	array_for_each (part, &finding->parts)
		buffer_format(&message, "%s %s (%" PRIu64 ")",
			      part == finding->parts.items ? ":" : ";", part->text, part->samples);
	json_begin_object(json, NULL);
	json_add_text(json, "id", finding->id);
	json_add_count(json, "samples", finding->samples);
	json_add_text(json, "message", buffer_text(&message));
	json_add_text(json, "remedy", finding->remedy);
	json_end_object(json);
	array_free(&message);
	arena_free(&arena);
}

void findings_json_add(struct json *json, const struct findings *findings)
{
	json_begin_list(json, "findings");
	array_for_each (finding, &findings->all)
		add_finding(json, finding);
	json_end_list(json);
}

void findings_json_print(FILE *out, const struct findings *findings)
{
	struct buffer text = { 0 };
	struct json json = { &text, .layout = JSON_INDENTED };

	json_begin_object(&json, NULL);
	findings_json_add(&json, findings);
	json_end_object(&json);
	fprintf(out, "%s\n", buffer_text(&text));
	array_free(&text);
}

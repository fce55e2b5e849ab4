#include "cli/config.h"

#include "base/draft.h"
#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_FILE "/etc/perfconfig"
#define BLANKS " \t\r"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

enum { LARGEST_FILE = 1 << 20 };

struct config_parser {
	struct config *config;
	const char *path, *text, *at, *section;
};

static char *in_lower_case(char *text)
{
	for (char *letter = text; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return text;
}

static const char *parse_section(struct config_parser *parser)
{
	const char *name = parser->at + 1 + strspn(parser->at + 1, BLANKS);
	size_t length = strspn(name, NAME_LETTERS ".");
	const char *end = name + length + strspn(name + length, BLANKS), *part = end + 1;
	size_t part_length = *end == '"' ? strcspn(part, "\"\n") : 0;

	if (*end == '"' && part[part_length] == '"')
		end = part + part_length + 1;
	if (!length || *end != ']')
		return "a section is written as [NAME]";
	parser->section =
		in_lower_case(arena_format(&parser->config->arena, "%.*s%s%.*s", (int)length, name,
					   part_length ? "." : "", (int)part_length, part));
	parser->at = end + 1;
	return NULL;
}

/* Quotes keep spaces and the signs of a comment, and a backslash joins two lines. */
static const char *parse_value(struct config_parser *parser, struct buffer *value)
{
	const char *at = parser->at + strspn(parser->at, BLANKS);
	size_t kept = 0;
	bool is_quoted = false;

	for (parser->at = at; *at && *at != '\n' && (is_quoted || !strchr("#;", *at)); at++) {
		bool is_blank = !is_quoted && strchr(BLANKS, *at);

		if (*at == '"') {
			is_quoted = !is_quoted;
		} else if (*at != '\\') {
			array_push(value, (uint8_t)*at);
		} else if (at[1] == '\n' || text_starts_with(at + 1, "\r\n")) {
			at = strchr(at, '\n');
		} else if (at[1] && strchr("nt\"\\", at[1])) {
			at++;
			array_push(value, (uint8_t)(*at == 'n' ? '\n' : *at == 't' ? '\t' : *at));
		} else {
			return "a backslash is written as \\\\";
		}
		if (!is_blank) {
			kept = value->count;
			parser->at = at + 1;
		}
	}
	value->count = kept;
	return is_quoted ? "a quote is not closed" : NULL;
}

static const char *parse_entry(struct config_parser *parser)
{
	struct arena *arena = &parser->config->arena;
	const char *name = parser->at, *mistake = NULL;
	size_t length = strspn(name, NAME_LETTERS);
	const char *after = name + length + strspn(name + length, BLANKS);
	struct buffer value = { 0 };

	if (!length || !strchr("=\n#;", *after))
		return "a setting is written as NAME = VALUE";
	if (!parser->section)
		return "a setting comes before any [SECTION]";
	parser->at = *after == '=' ? after + 1 : name + length;
	if (*after == '=')
		mistake = parse_value(parser, &value);
	else
		buffer_add_text(&value, "true");
	array_push(&parser->config->entries,
		   (struct config_entry){
			   in_lower_case(arena_format(arena, "%s.%.*s", parser->section,
						      (int)length, name)),
			   arena_copy_string(arena, buffer_text(&value)), parser->path,
			   (size_t)(name - parser->text), (size_t)(parser->at - parser->text) });
	array_free(&value);
	return mistake;
}

static bool parse(struct config *config, const char *path, struct buffer *contents,
		  struct error *error)
{
	char *text = (char *)buffer_text(contents);
	struct config_parser parser = { config, path, text, .at = text_after_bom(text) };
	const char *mistake = NULL;
	unsigned line = 1;

	if (strlen(text) != contents->count)
		return fail(error, "%s is not text in UTF-8\n  Save it in that encoding.", path);
	for (const char *end = strchr(text, '\r'); end; end = strchr(end + 1, '\r'))
		if (end[1] != '\n')
			text[end - text] = '\n';
	while (!mistake && *(parser.at += strspn(parser.at, BLANKS "\n"))) {
		if (strchr("#;", *parser.at))
			parser.at += strcspn(parser.at, "\n");
		else
			mistake = *parser.at == '[' ? parse_section(&parser) : parse_entry(&parser);
	}
	for (; mistake && text < parser.at; text++)
		line += *text == '\n';
	return !mistake || fail(error, "%s, line %u: %s", path, line, mistake);
}

static bool load(const char *path, struct buffer *contents, const struct notices *notices,
		 struct error *error)
{
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return true;
	if (status.st_size > LARGEST_FILE)
		return fail(error, "%s is larger than 1 MiB, which no configuration needs", path);
	if (status.st_uid && status.st_uid != geteuid()) {
		notify(notices, "%s belongs to neither you nor root, and is not read", path);
		return notices || fail(error, "%s belongs to neither you nor root", path);
	}
	return file_read(path, contents) ||
	       fail(error, "cannot read %s: %s", path, file_open_failure());
}

static bool read_file(struct config *config, const char *path, const struct notices *notices,
		      struct error *error)
{
	struct buffer contents = { 0 };
	bool was_read = !path || (load(path, &contents, notices, error) &&
				  parse(config, path, &contents, error));

	array_free(&contents);
	return was_read;
}

/* NULL without a home. */
static const char *path_of(enum config_scope scope, struct arena *arena)
{
	const char *home = getenv("HOME"), *chosen = getenv("PERF_CONFIG");

	if (scope == CONFIG_SYSTEM)
		return SYSTEM_FILE;
	if (chosen && scope == CONFIG_ALL)
		return chosen;
	return home && *home ? arena_format(arena, "%s/.perfconfig", home) : NULL;
}

static bool is_turned_off(const char *variable)
{
	const char *value = getenv(variable);
	bool truth;

	return value && config_to_bool(value, &truth) && truth;
}

bool config_read(struct config *config, enum config_scope scope, const struct notices *notices,
		 struct error *error)
{
	if (scope != CONFIG_ALL || getenv("PERF_CONFIG"))
		return read_file(config, path_of(scope, &config->arena), notices, error);
	return (is_turned_off("PERF_CONFIG_NOSYSTEM") ||
		read_file(config, SYSTEM_FILE, notices, error)) &&
	       (is_turned_off("PERF_CONFIG_NOGLOBAL") ||
		read_file(config, path_of(CONFIG_USER, &config->arena), notices, error));
}

const struct config_entry *config_find(const struct config *config, const char *key)
{
	for (size_t i = config->entries.count; i--;)
		if (strcasecmp(config->entries.items[i].key, key) == 0)
			return &config->entries.items[i];
	return NULL;
}

bool config_to_bool(const char *value, bool *truth)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };
	size_t index = text_index_among(value, words, COUNT_OF(words));

	*truth = index % 2;
	return index < COUNT_OF(words);
}

static void add_setting(struct buffer *out, const char *name, const char *value)
{
	const char *quote = !*value || strpbrk(value, BLANKS "#;") ? "\"" : "";

	buffer_format(out, "%s = %s", name, quote);
	for (; *value; value++)
		buffer_format(out, "%s%c", strchr("\n\"\\", *value) ? "\\" : "",
			      *value == '\n' ? 'n' : *value);
	buffer_add_text(out, quote);
}

/* A new setting goes after the last of its section. */
static void edit(const struct config *config, struct buffer *old, const char *key,
		 const char *value, struct buffer *new)
{
	const char *text = buffer_text(old), *name = strrchr(key, '.') + 1;
	const struct config_entry *same = config_find(config, key), *neighbour = NULL;
	size_t section_length = (size_t)(name - key), from = old->count;

	array_for_each (entry, &config->entries)
		if (strncasecmp(entry->key, key, section_length) == 0 &&
		    !strchr(entry->key + section_length, '.'))
			neighbour = entry;
	if (same || neighbour)
		from = same ? same->start : neighbour->end + strcspn(text + neighbour->end, "\r\n");
	buffer_add(new, text, from);
	if (!same && !neighbour)
		buffer_format(new, "%s[%.*s]", from && text[from - 1] != '\n' ? "\n" : "",
			      (int)section_length - 1, key);
	buffer_add_text(new, same ? "" : "\n\t");
	add_setting(new, name, value);
	buffer_add_text(new, same || neighbour ? text + (same ? same->end : from) : "\n");
}

static bool save(const char *path, const struct buffer *contents, struct error *error)
{
	struct draft draft = { 0 };
	bool saved = draft_open(&draft, (struct draft_settings){ .path = path }, error) &&
		     (file_write_all(draft.fd, contents->items, contents->count) ||
		      fail(error, "cannot write %s: %s", path, strerror(errno))) &&
		     draft_publish(&draft, error);

	draft_close(&draft);
	return saved;
}

bool config_write(enum config_scope scope, const char *key, const char *value, struct error *error)
{
	struct config config = { 0 };
	struct buffer old = { 0 }, new = { 0 };
	const char *path = path_of(scope, &config.arena), *dot = strrchr(key, '.');
	bool written = ((dot && dot != key && dot[1] && !key[strspn(key, NAME_LETTERS ".")]) ||
			fail(error, "'%s' is not a key, such as report.children", key)) &&
		       (path || fail(error, "there is no user's file, as HOME is not set")) &&
		       load(path, &old, NULL, error) && parse(&config, path, &old, error);

	if (written) {
		edit(&config, &old, key, value, &new);
		written = save(path, &new, error);
	}
	array_free(&old);
	array_free(&new);
	config_free(&config);
	return written;
}

void config_free(struct config *config)
{
	array_free(&config->entries);
	arena_free(&config->arena);
}

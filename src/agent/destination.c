#include "agent/destination.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <strings.h>
#include <unistd.h>

enum { USUAL_TIMEOUT_MS = 10 * 1000, LONGEST_TIMEOUT_MS = 3600 * 1000 };

#define SHARED_PREFIX "OTEL_EXPORTER_OTLP_"
#define OWN_PREFIX SHARED_PREFIX "PROFILES_"

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

/* The one for profiles goes before the one for all signals. */
static const char *variable_for(struct destination *destination, const char *setting)
{
	const char *own = arena_format(&destination->texts, OWN_PREFIX "%s", setting);

	return is_set(own) ? own : arena_format(&destination->texts, SHARED_PREFIX "%s", setting);
}

static const char *setting_or(struct destination *destination, const char *setting,
			      const char *usual)
{
	const char *value = getenv(variable_for(destination, setting));

	return value && *value ? value : usual;
}

static char *decode_percents(char *text)
{
	char *out = text;

	for (const char *at = text; *at; at++)
		if (*at == '%' && isxdigit((unsigned char)at[1]) &&
		    isxdigit((unsigned char)at[2])) {
			*out++ = (char)strtol((char[]){ at[1], at[2], '\0' }, NULL, 16);
			at += 2;
		} else {
			*out++ = *at;
		}
	*out = '\0';
	return text;
}

bool destination_read_pairs(const char *variable, struct arena *arena, struct text_list *pairs,
			    struct error *error)
{
	char *list = arena_copy_string(arena, is_set(variable) ? getenv(variable) : "");

	for (char *item; (item = text_next_item(&list, ","));) {
		char *name = strchr(item, '=') && *item != '=' ? text_next_item(&item, "=") : NULL;
		char *value = text_next_item(&item, "");

		if (!name)
			return fail(error, "%s is not a list of NAME=VALUE", variable);
		array_push(pairs, name);
		array_push(pairs, value ? decode_percents(value) : "");
	}
	return true;
}

static bool add_header(struct destination *destination, const char *name, const char *value)
{
	if (!name || !*name || strpbrk(name, " \t\r\n:") || strpbrk(value, "\r\n"))
		return false;
	array_push(&destination->headers, arena_format(&destination->texts, "%s: %s", name, value));
	return true;
}

static bool read_headers(struct destination *destination, const char *path, struct error *error)
{
	struct buffer text = { 0 };
	bool is_sound = file_read(path, &text) ||
			fail(error, "--headers: cannot read %s: %s", path, file_open_failure());
	char *rest = is_sound ? text_after_bom((char *)text.items) : NULL;

	if (is_sound && memchr(text.items, '\0', text.count))
		is_sound = fail(error, "--headers: %s is not text in UTF-8", path);
	for (char *line; is_sound && (line = text_next_item(&rest, "\r\n"));) {
		const char *name =
			strchr(line, ':') && *line != '#' ? text_next_item(&line, ":") : NULL;
		const char *value = name ? text_next_item(&line, "") : NULL;

		is_sound = (!name && *line == '#') ||
			   add_header(destination, name, value ? value : "") ||
			   fail(error, "--headers: a line of %s is not NAME: VALUE", path);
	}
	array_free(&text);
	return is_sound;
}

static bool read_variables(struct destination *destination, struct error *error)
{
	const char *compression = setting_or(destination, "COMPRESSION", "gzip");
	const char *timeout = setting_or(destination, "TIMEOUT", NULL),
		   *headers = variable_for(destination, "HEADERS");
	struct tls_files *tls = &destination->tls;
	struct text_list pairs = { 0 };

	if (strcasecmp(setting_or(destination, "PROTOCOL", "http/protobuf"), "http/protobuf") != 0)
		return fail(
			error,
			"%s: plumb speaks only http/protobuf\n  A Collector usually takes that on port 4318.",
			variable_for(destination, "PROTOCOL"));
	destination->gzips = strcasecmp(compression, "gzip") == 0;
	if (!destination->gzips && strcasecmp(compression, "none") != 0)
		return fail(error, "%s is not gzip or none",
			    variable_for(destination, "COMPRESSION"));
	if (timeout && (!text_to_u64(timeout, &destination->timeout_ms) ||
			!destination->timeout_ms || destination->timeout_ms > LONGEST_TIMEOUT_MS))
		return fail(error, "%s is not a number of milliseconds, up to an hour",
			    variable_for(destination, "TIMEOUT"));
	*tls = (struct tls_files){
		tls->authorities ? tls->authorities : setting_or(destination, "CERTIFICATE", NULL),
		tls->certificate ? tls->certificate
				 : setting_or(destination, "CLIENT_CERTIFICATE", NULL),
		tls->key ? tls->key : setting_or(destination, "CLIENT_KEY", NULL)
	};

	bool is_sound = destination_read_pairs(headers, &destination->texts, &pairs, error);

	for (size_t i = 0; is_sound && i < pairs.count; i += 2)
		is_sound =
			add_header(destination, pairs.items[i], pairs.items[i + 1]) ||
			fail(error, "%s has a name or a value that cannot be in a header", headers);
	array_free(&pairs);
	return is_sound;
}

/* `source` is the flag or the variable that it came from. */
static bool set_address(struct destination *destination, const char *source, const char *base,
			const char *path, struct error *error)
{
	bool is_secure = strncasecmp(base, "https://", strlen("https://")) == 0;

	if (!is_secure && strncasecmp(base, "http://", strlen("http://")) != 0)
		return fail(error, "%s must start with http:// or https://", source);
	if (*source == '-' && strpbrk(base, "@?"))
		return fail(
			error,
			"%s takes no password or query, as every user can see a command line\n  Put the secret in a file for --headers.",
			source);

	const char *host = strchr(base, '/') + 2, *user_end = strrchr(host, '@');
	size_t end = strcspn(base, "?#"), length = end;

	host = user_end ? user_end + 1 : host;
	if (!strcspn(host, "/?#"))
		return fail(error, "%s names no host", source);
	destination->shown =
		text_printable(&destination->texts, arena_format(&destination->texts, "%s://%.*s",
								 is_secure ? "https" : "http",
								 (int)strcspn(host, "/?#"), host));
	while (*path && base[length - 1] == '/')
		length--;
	destination->url =
		arena_format(&destination->texts, "%.*s%s%s", (int)length, base, path, base + end);
	return true;
}

static bool can_read(const char *path, struct error *error)
{
	return !path || eaccess(path, R_OK) == 0 ||
	       fail(error, "cannot read %s, which TLS needs", path);
}

bool destination_choose(struct destination *destination, const struct destination_flags *flags,
			struct error *error)
{
	*destination = (struct destination){ .tls = flags->tls, .timeout_ms = USUAL_TIMEOUT_MS };

	const char *variable = variable_for(destination, "ENDPOINT");
	const char *address = flags->otlp ? flags->otlp : getenv(variable);
	bool is_whole = !flags->otlp && text_starts_with(variable, OWN_PREFIX), is_sound;

	if (flags->otlp && flags->pyroscope)
		return fail(error, "--otlp and --pyroscope both say where to send; give only one");
	if (flags->pyroscope) {
		destination->protocol = TO_PYROSCOPE;
		is_sound =
			set_address(destination, "--pyroscope", flags->pyroscope, "/ingest", error);
	} else if (address && *address) {
		destination->protocol = TO_OTLP;
		is_sound = set_address(destination, flags->otlp ? "--otlp" : variable, address,
				       is_whole ? "" : "/v1development/profiles", error) &&
			   read_variables(destination, error);
	} else {
		return !(flags->headers_file || flags->tls.authorities || flags->tls.certificate ||
			 flags->tls.key) ||
		       fail(error,
			    "headers and certificates are for a store, and none is named\n  Add --otlp or --pyroscope.");
	}
	return is_sound &&
	       (!flags->headers_file || read_headers(destination, flags->headers_file, error)) &&
	       can_read(destination->tls.authorities, error) &&
	       can_read(destination->tls.certificate, error) &&
	       can_read(destination->tls.key, error);
}

void destination_free(struct destination *destination)
{
	array_free(&destination->headers);
	arena_free(&destination->texts);
}

#include "commands/probe/probe_listings.h"

#include "base/file.h"
#include "probe/lasting_probes.h"

#include <dwarf.h>
#include <errno.h>
#include <inttypes.h>

static int by_text(const void *left, const void *right)
{
	return strcmp(((const struct interned *)left)->bytes,
		      ((const struct interned *)right)->bytes);
}

void probe_list_functions(FILE *out, struct probed_binary *binary, const char *filter)
{
	struct interner names = { 0 };

	probed_binary_list_functions(binary, &names);
	array_sort(&names.values, by_text);
	array_for_each (name, &names.values)
		if (probe_filter_takes(filter, name->bytes))
			fprintf(out, "%s\n", text_printable(&binary->arena, name->bytes));
	interner_free(&names);
}

static void print_variables(FILE *out, struct arena *arena, const struct found_site *site,
			    const char *filter, bool with_globals)
{
	const char *place = site->description ? site->description : site->site.place;
	bool has_any = false;

	fprintf(out, "\t@<%s%s>\n", text_printable(arena, place), strchr(place, '+') ? "" : "+0");
	array_for_each (variable, &site->variables) {
		struct type type = variable->value.type;

		if (variable->value.place == VALUE_GONE || (variable->is_global && !with_globals) ||
		    !probe_filter_takes(filter, variable->name))
			continue;
		fprintf(out, "\t\t%s\t%s\n",
			text_printable(arena,
				       type.source ? type.source->name(type, arena) : "void"),
			text_printable(arena, variable->name));
		has_any = true;
	}
	if (!has_any)
		fputs("\t\t(No matched variables)\n", out);
}

bool probe_list_variables(FILE *out, struct probe_finder *finder, const char *text,
			  const char *filter, bool with_globals, struct error *error)
{
	struct arena *arena = &finder->binary->arena;
	struct found_sites found = { 0 };
	struct probe_point point;
	bool is_known =
		probe_point_parse(arena, text, false, &point, error) &&
		probe_finder_find(finder, &point, true, &found, error) &&
		(!found.items->why_no_variables ||
		 fail(error, "cannot list the variables: %s", found.items->why_no_variables));

	if (is_known) {
		fprintf(out, "Available variables at %s\n", text_printable(arena, text));
		array_for_each (site, &found)
			print_variables(out, arena, site, filter, with_globals);
	}
	if (is_known && with_globals && !finder->binary->code)
		notify(finder->notices,
		       "without the kernel's debug info, only parameters are known");
	found_sites_free(&found);
	return is_known;
}

struct line_range {
	const char *path;
	uint64_t origin; /* the line that is shown as 0 */
	uint64_t last_with_code;
	struct map has_code;
	struct probed_binary *binary;
	Dwarf_Die *function; /* or NULL */
	struct scopes scopes;
};

/* Code that is inlined in the function may be from further down the same file. */
static bool is_inlined_there(struct line_range *range, uint64_t address)
{
	int line;

	dwarf_scopes_at(range->binary, address, &range->scopes);
	array_for_each (scope, &range->scopes)
		if (dwarf_tag(scope) == DW_TAG_inlined_subroutine &&
		    dwarf_decl_line(scope, &line) == 0 && (uint64_t)line > range->origin)
			return true;
	return false;
}

static void take_statement(void *context, const char *path, uint64_t line, uint64_t address)
{
	struct line_range *range = context;

	range->path = range->path ? range->path : path;
	if (!text_equals(path, range->path))
		return;
	*map_slot(&range->has_code, line, 0) = true;
	if (line > range->last_with_code && (!range->function || !is_inlined_there(range, address)))
		range->last_with_code = line;
}

static bool find_range(struct line_range *range, const struct probe_point *point,
		       struct dwarf_places *copies, struct error *error)
{
	struct probed_binary *binary = range->binary;
	int first_line;

	if (!probed_binary_dwarf(binary))
		return fail(error, "-L takes debug info, and %s has none",
			    binary->path ? binary->path : "the kernel");
	if (point->function)
		dwarf_find_function(binary, point->function, point->source, copies);
	else
		dwarf_for_each_statement(binary, NULL, point->source, take_statement, range);
	array_for_each (copy, copies) {
		const char *source = dwarf_decl_file(&copy->function);

		if (!source || dwarf_decl_line(&copy->function, &first_line) != 0 ||
		    (range->origin && range->origin != (uint64_t)first_line))
			continue;
		range->origin = (uint64_t)first_line;
		range->function = &copy->function;
		*map_slot(&range->has_code, range->origin, 0) = true;
		dwarf_for_each_statement(binary, range->function, text_base_name(source),
					 take_statement, range);
	}
	return range->path || fail(error, "the debug info of %s has no code of '%s'", binary->path,
				   point->function ? point->function : point->source);
}

/* In the folder, it may lack any number of its first folders. */
static bool read_source(struct line_range *range, const char *folder, struct buffer *text)
{
	struct arena *arena = &range->binary->arena;
	const char *path = range->path;
	Dwarf_Attribute attribute;
	Dwarf_Die unit;

	for (const char *rest = path; folder && rest; rest = strchr(rest + 1, '/'))
		if (file_read(arena_format(arena, "%s/%s", folder, rest), text))
			return true;
	if (*path != '/' && range->function && dwarf_diecu(range->function, &unit, NULL, NULL) &&
	    (folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute))))
		path = arena_format(arena, "%s/%s", folder, path);
	return file_read(path, text);
}

static void print_lines(FILE *out, struct line_range *range, const struct probe_point *point,
			char *text)
{
	struct arena *arena = &range->binary->arena;
	uint64_t first = range->origin + point->line;
	uint64_t last = point->has_last_line ? range->origin + point->last_line
			: point->function    ? range->last_with_code
					     : UINT64_MAX;
	char *line;

	fprintf(out, "<%s%s%s:%" PRIu64 ">\n",
		point->function ? text_printable(arena, point->function) : "",
		point->function ? "@" : "", text_printable(arena, range->path), point->line);
	for (uint64_t number = 1; number <= last && (line = strsep(&text, "\n")) && (text || *line);
	     number++) {
		if (number < first)
			continue;
		if (map_get(&range->has_code, number, 0) == MAP_ABSENT)
			fputs("         ", out);
		else
			fprintf(out, "%7" PRIu64 "  ", number - range->origin);
		line[strcspn(line, "\r")] = '\0';
		for (const char *piece; (piece = strsep(&line, "\t"));)
			fprintf(out, "%s%c", text_printable(arena, piece), line ? '\t' : '\n');
	}
}

bool probe_list_lines(FILE *out, struct probed_binary *binary, const char *text,
		      const char *source_folder, struct error *error)
{
	struct line_range range = { .binary = binary };
	struct dwarf_places copies = { 0 };
	struct buffer source = { 0 };
	struct probe_point point;
	bool is_found = probe_point_parse(&binary->arena, text, true, &point, error) &&
			(!point.usdt || fail(error, "-L takes a function or a source")) &&
			find_range(&range, &point, &copies, error) &&
			(read_source(&range, source_folder, &source) ||
			 fail(error, "cannot read %s: %s\n  Say where the sources are with -s.",
			      range.path, strerror(errno)));

	if (is_found)
		print_lines(out, &range, &point, (char *)source.items);
	map_free(&range.has_code);
	array_free(&range.scopes);
	array_free(&copies);
	array_free(&source);
	return is_found;
}

bool probe_name_matches(const char *filter, const char *name)
{
	return probe_filter_takes(filter, strchr(filter, ':') ? name : strchr(name, ':') + 1);
}

static void print_lasting(FILE *out, const struct lasting_probe *probe, struct arena *arena)
{
	const struct probe_site *site = &probe->site;
	struct probed_binary binary = { 0 };
	struct error ignored;
	const char *function =
		site->path && probed_binary_open(&binary, site->path, &ignored)
			? probed_binary_describe(&binary, strtoull(site->place, NULL, 0))
			: NULL;
	char *rest = arena_copy_string(arena, site->arguments);

	fprintf(out, "  %-20s (on %s%s", text_printable(arena, probe->name),
		text_printable(arena, function ? function : site->place),
		site->on_return ? "%return" : "");
	if (site->path)
		fprintf(out, " in %s", text_printable(arena, site->path));
	fputs(*rest ? " with" : "", out);
	for (char *argument; (argument = text_next_item(&rest, " "));)
		fprintf(out, " %s", text_printable(arena, strsep(&argument, "=")));
	fputs(")\n", out);
	probed_binary_close(&binary);
}

bool probe_list_lasting(FILE *out, const char *filter, struct error *error)
{
	struct lasting_probes probes = { 0 };
	struct arena arena = { 0 };
	bool is_listed = lasting_probes_list(&arena, &probes, error);

	array_for_each (probe, &probes)
		if (probe_name_matches(filter, probe->name))
			print_lasting(out, probe, &arena);
	array_free(&probes);
	arena_free(&arena);
	return is_listed;
}

#include "capture/host/tracefs.h"
#include "cli/terminal.h"
#include "commands/common/commands.h"
#include "commands/probe/probe_listings.h"
#include "probe/lasting_probes.h"
#include "probe/probe_events.h"

#include <fnmatch.h>
#include <inttypes.h>

struct probe_settings {
	struct text_list added, deleted, defined;
	const char *listed, *lines, *variables, *functions;
	const char *binary, *vmlinux, *module, *source_folder, *filter;
	uint64_t most_probes, namespace_of;
	bool with_globals, no_inlines, forces, is_dry_run, quiet, verbose;
};

static bool set_pattern(void *member, const char *value, struct error *error)
{
	(void)error;
	*(const char **)member = value ? value : "";
	return true;
}

#define AT(member) offsetof(struct probe_settings, member)

static const struct option_spec probe_options[] = {
	{ 'a', "add", VALUE_REQUIRED, "PROBE", option_add_text, AT(added),
	  "add [[GROUP:]EVENT=]POINT [ARGUMENT...], where a point is\n"
	  "FUNCTION[@SOURCE][:LINE|+OFFSET|%return], SOURCE:LINE or sdt_PROVIDER:NAME" },
	{ 'd', "del", VALUE_REQUIRED, "PATTERN", option_add_text, AT(deleted),
	  "delete the probes with such a [GROUP:]EVENT" },
	{ 'l', "list", VALUE_UNLESS_OPTION, "PATTERN", set_pattern, AT(listed),
	  "list the probes that there are" },
	{ 'D', "definition", VALUE_REQUIRED, "PROBE", option_add_text, AT(defined),
	  "only print what tracefs would be given for it" },
	{ 'F', "funcs", VALUE_UNLESS_OPTION, "PATTERN", set_pattern, AT(functions),
	  "list the functions that can be probed" },
	{ 'L', "line", VALUE_REQUIRED, "RANGE", option_set_text, AT(lines),
	  "show the source of FUNCTION[:LINE[+COUNT|-LAST]] or SOURCE[:...],\nwith numbers where it can be probed" },
	{ 'V', "vars", VALUE_REQUIRED, "POINT", option_set_text, AT(variables),
	  "list the variables that can be fetched there" },
	{ 0, "externs", VALUE_NONE, NULL, option_set_flag, AT(with_globals),
	  "with -V, also those of the whole source file" },
	{ 0, "filter", VALUE_REQUIRED, "PATTERN", option_set_text, AT(filter),
	  "for -F and -V: wildcards, joined by !, &, | and parentheses" },
	{ 'x', "exec", VALUE_REQUIRED, "FILE", option_set_text, AT(binary),
	  "probe this program or library, and not the kernel" },
	{ 0, "target-ns", VALUE_REQUIRED, "PID", option_set_count, AT(namespace_of),
	  "with -x, the path is as this process sees it" },
	{ 'k', "vmlinux", VALUE_REQUIRED, "FILE", option_set_text, AT(vmlinux),
	  "the kernel's ELF file, for lines and local variables" },
	{ 'm', "module", VALUE_REQUIRED, "NAME", option_set_text, AT(module),
	  "probe this module, which is loaded" },
	{ 's', "source", VALUE_REQUIRED, "DIR", option_set_text, AT(source_folder),
	  "for -L, look for sources there" },
	{ 0, "no-inlines", VALUE_NONE, NULL, option_set_flag, AT(no_inlines),
	  "leave out the places where a function is inlined" },
	{ 0, "max-probes", VALUE_REQUIRED, "N", option_set_count, AT(most_probes),
	  "refuse a probe with more sites or functions than this (default: 128)" },
	{ 'f', "force", VALUE_NONE, NULL, option_set_flag, AT(forces),
	  "where a name is taken, add a number to it" },
	{ 'n', "dry-run", VALUE_NONE, NULL, option_set_flag, AT(is_dry_run),
	  "add and delete nothing" },
	{ 'q', "quiet", VALUE_NONE, NULL, option_set_flag, AT(quiet), "print only errors" },
	{ 'v', "verbose", VALUE_NONE, NULL, option_set_flag, AT(verbose),
	  "also print what tracefs is given" },
	NEEDLESS(0, "demangle", VALUE_NONE, NULL, "it takes a name in either form"),
	NEEDLESS(0, "demangle-kernel", VALUE_NONE, NULL, "it takes a name in either form"),
	LACKING(0, "cache", "USDT probes need no cache. Keep others as the lines that -D prints."),
	LACKING(0, "bootconfig", "-D prints the definitions."),
	LACKING(0, "range", "-V POINT lists the variables at any one place."),
	LACKING(0, "symfs", "Give the whole path to -x, or to -k."),
	{ 0 },
};

struct prober {
	const struct probe_settings *settings;
	struct probed_binary binary;
	struct probe_finder finder;
	struct arena *arena;
	struct interner taken; /* names */
	const char *latest; /* that was added, or NULL */
};

static bool delete_probes(struct prober *prober, const char *filter, struct error *error)
{
	struct lasting_probes probes = { 0 };
	struct interner seen = { 0 };
	bool deleted = lasting_probes_list(prober->arena, &probes, error);

	array_for_each (probe, &probes) {
		size_t known = seen.values.count;

		/* Those belong to a recording that is being made. */
		if (!deleted || text_starts_with(probe->name, "plumb_") ||
		    !probe_name_matches(filter, probe->name) ||
		    intern(&seen, probe->name, strlen(probe->name)) < known)
			continue;
		deleted = prober->settings->is_dry_run ||
			  lasting_probes_delete(probe->name, !probe->site.path, error);
		if (deleted && !prober->settings->quiet)
			fprintf(stderr, "%s event: %s\n",
				prober->settings->is_dry_run ? "Would remove" : "Removed",
				probe->name);
	}
	deleted = deleted && (seen.values.count || fail(error,
							"no probe matches '%s'\n"
							"  plumb probe -l lists those there are.",
							filter));
	array_free(&probes);
	interner_free(&seen);
	return deleted;
}

static const char *usual_name(struct prober *prober, const struct probe_spec *spec,
			      const struct probe_point *point)
{
	struct arena *arena = prober->arena;
	const char *path = prober->binary.is_kernel ? "" : text_base_name(prober->binary.path);
	const char *group = arena_format(arena, "probe%s%.*s", *path ? "_" : "",
					 (int)strcspn(path, ".-"), path);
	const char *event = point->function ? point->function : point->source;

	if (point->usdt) {
		group = arena_copy_text(arena, point->usdt, strcspn(point->usdt, ":"));
		event = strchr(point->usdt, ':') + 1;
	} else if (point->has_line && point->line) {
		event = arena_format(arena, "%.40s_L%" PRIu64, text_base_name(event), point->line);
	} else if (point->on_return) {
		event = arena_format(arena, "%.48s__return", event);
	}
	return arena_format(arena, "%s:%s",
			    probe_name_from(arena, spec->group ? spec->group : group),
			    probe_name_from(arena, spec->event ? spec->event : event));
}

static bool is_taken(const struct prober *prober, const char *name)
{
	return interner_find(&prober->taken, name, strlen(name)) != MAP_ABSENT || tracefs_has(name);
}

static void tell_of_adding(struct prober *prober, const char *name, const struct probe_spec *spec,
			   const struct probe_point *point)
{
	struct buffer text = { 0 };

	if (!prober->latest)
		fputs(prober->settings->is_dry_run ? "Would add:\n" : "Added new event:\n", stderr);
	buffer_format(&text, "  %-20s (on %s", name,
		      point->usdt			 ? point->usdt
		      : strpbrk(spec->point_text, "*?[") ? point->function
							 : spec->point_text);
	if (!prober->binary.is_kernel)
		buffer_format(&text, " in %s", prober->binary.path);
	array_for_each (argument, &spec->arguments)
		buffer_format(&text, "%s %s%s%s", argument == spec->arguments.items ? " with" : "",
			      argument->name ? argument->name : "", argument->name ? "=" : "",
			      argument->value);
	fprintf(stderr, "%s)\n", text_printable(prober->arena, buffer_text(&text)));
	array_free(&text);
	prober->latest = name;
}

static bool add_event(struct prober *prober, const struct probe_spec *spec,
		      const struct probe_point *point, bool only_prints, struct error *error)
{
	const struct probe_settings *settings = prober->settings;
	const char *usual = usual_name(prober, spec, point), *name = usual;
	struct probe_sites sites = { 0 };

	for (unsigned number = 1; !only_prints && settings->forces && is_taken(prober, name);
	     number++)
		name = arena_format(prober->arena, "%s_%u", usual, number);

	bool added =
		(only_prints || !is_taken(prober, name) ||
		 fail(error,
		      "the event %s exists already\n"
		      "  Delete it with -d, add a number to it with -f, or name it: NAME=%s",
		      name, spec->point_text)) &&
		probe_finder_resolve(&prober->finder, point, &spec->arguments, &sites, error) &&
		(sites.count <= settings->most_probes ||
		 fail(error,
		      "%s has %zu sites\n  Allow them with --max-probes, or use --no-inlines.",
		      spec->point_text, sites.count));

	for (size_t i = 0; added && (only_prints || settings->verbose) && i < sites.count; i++) {
		char *line = tracefs_probe_definition(name, &sites.items[i]);

		fprintf(only_prints ? stdout : stderr, "%s\n", text_printable(prober->arena, line));
		free(line);
	}
	added = added &&
		(only_prints || settings->is_dry_run || lasting_probes_add(name, &sites, error));
	if (added && !only_prints && !settings->quiet)
		tell_of_adding(prober, name, spec, point);
	intern_text(&prober->taken, name);
	array_free(&sites);
	return added;
}

/* Each that a wildcard matches is an event of its own. */
static void list_matches(struct prober *prober, const struct probe_point *point,
			 struct interner *names)
{
	struct interner all = { 0 };
	struct usdt_listings listings = { 0 };

	if (point->usdt && !prober->binary.is_kernel)
		usdt_list(prober->arena, &(struct text_list){ &prober->binary.path, 1, 1 },
			  point->usdt, &listings);
	else if (point->function && strpbrk(point->function, "*?["))
		probed_binary_list_functions(&prober->binary, &all);
	array_for_each (listing, &listings)
		intern_text(names, listing->name);
	array_for_each (name, &all.values)
		if (fnmatch(point->function, name->bytes, 0) == 0)
			intern_text(names, name->bytes);
	array_free(&listings);
	interner_free(&all);
}

static bool add_probe(struct prober *prober, const char *text, bool only_prints,
		      struct error *error)
{
	struct probe_spec spec;
	struct interner names = { 0 };
	bool added = probe_spec_parse(prober->arena, text, &spec, error);

	if (added)
		list_matches(prober, &spec.point, &names);
	if (names.values.count > prober->settings->most_probes)
		added = fail(error, "'%s' matches %zu functions\n  Allow them with --max-probes.",
			     spec.point_text, names.values.count);
	if (added && !names.values.count)
		added = add_event(prober, &spec, &spec.point, only_prints, error);
	array_for_each (name, &names.values) {
		struct probe_point point = spec.point;

		*(point.usdt ? &point.usdt : &point.function) =
			arena_copy_string(prober->arena, name->bytes);
		added = added && add_event(prober, &spec, &point, only_prints, error);
	}
	array_free(&spec.arguments);
	interner_free(&names);
	return added;
}

static bool open_binary(struct prober *prober, struct error *error)
{
	const struct probe_settings *settings = prober->settings;

	if (settings->binary && (settings->vmlinux || settings->module))
		return fail(error,
			    "-x is for user space, and -k and -m for the kernel; give only one");
	if (settings->module && (settings->vmlinux || strchr(settings->module, '/')))
		return fail(
			error,
			"-m takes the name of a loaded module, and no file: plumb reads its BTF");
	if (!settings->binary)
		return probed_binary_open_kernel(&prober->binary, settings->vmlinux,
						 settings->module, error);
	return probed_binary_open(&prober->binary,
				  settings->namespace_of
					  ? arena_format(prober->arena, "/proc/%" PRIu64 "/root/%s",
							 settings->namespace_of, settings->binary)
					  : binary_named(prober->arena, settings->binary),
				  error);
}

static bool show(struct prober *prober, FILE *out, struct error *error)
{
	const struct probe_settings *settings = prober->settings;

	if (settings->listed)
		return probe_list_lasting(out, *settings->listed ? settings->listed : "*", error);
	if (!open_binary(prober, error))
		return false;
	if (settings->lines)
		return probe_list_lines(out, &prober->binary, settings->lines,
					settings->source_folder, error);
	if (settings->variables)
		return probe_list_variables(out, &prober->finder, settings->variables,
					    settings->filter ? settings->filter : "*",
					    settings->with_globals, error);
	probe_list_functions(out, &prober->binary,
			     *settings->functions ? settings->functions
			     : settings->filter	  ? settings->filter
						  : "!_*");
	return true;
}

static bool change(struct prober *prober, struct error *error)
{
	const struct probe_settings *settings = prober->settings;
	bool is_done = true;

	array_for_each (filter, &settings->deleted)
		is_done = is_done && delete_probes(prober, *filter, error);
	if (settings->added.count || settings->defined.count)
		is_done = is_done && open_binary(prober, error);
	array_for_each (text, &settings->defined)
		is_done = is_done && add_probe(prober, *text, true, error);
	array_for_each (text, &settings->added)
		is_done = is_done && add_probe(prober, *text, false, error);
	if (prober->latest && !settings->is_dry_run)
		fprintf(stderr, "\nTo record it:\n\n\tplumb record -e %s -g -a sleep 1\n\n",
			prober->latest);
	return is_done;
}

/* The words after the options are one probe. A path ahead of them is its binary. */
static void take_operands(struct probe_settings *settings, char **words, struct arena *arena)
{
	const char *probe = NULL;

	if (*words && **words == '/' && !settings->binary && (words[1] || settings->functions))
		settings->binary = *words++;
	for (; *words; words++)
		probe = probe ? arena_format(arena, "%s %s", probe, *words) : *words;
	if (probe)
		array_push(&settings->added, probe);
}

static int run(struct probe_settings *settings, char **operands, bool wants_pager)
{
	struct arena arena = { 0 };
	struct prober prober = { settings, .arena = &arena };
	struct error error, unwritten;

	take_operands(settings, operands, &arena);
	prober.finder =
		(struct probe_finder){ &prober.binary, !settings->no_inlines,
				       .notices = settings->quiet ? NULL : &terminal_notices };

	bool changes = settings->added.count || settings->deleted.count || settings->defined.count;
	int jobs = changes + !!settings->listed + !!settings->lines + !!settings->variables +
		   !!settings->functions;
	FILE *out = terminal_open_output(wants_pager && !changes && jobs == 1);
	bool is_done = jobs != 1
			       ? fail(&error,
				      "give a probe to add or delete, or one of -l, -F, -L and -V\n"
				      "  See: plumb probe --help")
		       : changes ? change(&prober, &error)
				 : show(&prober, out, &error);
	bool is_written = terminal_close_output(out, &unwritten);

	if (!is_done || !is_written)
		terminal_say(is_done ? unwritten.message : error.message);
	probe_finder_free(&prober.finder);
	probed_binary_close(&prober.binary);
	interner_free(&prober.taken);
	arena_free(&arena);
	return jobs != 1 ? EXIT_USAGE : !is_done || !is_written;
}

int command_probe(int argc, char **argv, const struct global_options *global)
{
	struct probe_settings settings = { .most_probes = 128 };
	const struct command_line command = {
		.global = global,
		.usage = "plumb probe [OPTIONS] [-x BINARY] POINT [ARGUMENT...]\n"
			 "       plumb probe [OPTIONS] -d PATTERN | -l | -F | -L RANGE | -V POINT",
		.summary =
			"Adds tracepoints to the kernel or to a binary, which stay until they are deleted.",
		.groups = &(struct option_group){ probe_options, &settings },
		.group_count = 1,
		.takes_operands = true,
	};
	int status, first = options_parse(&command, argc, argv, &status);

	if (first >= 0)
		status = run(&settings, argv + first, !global->no_pager);
	array_free(&settings.added);
	array_free(&settings.deleted);
	array_free(&settings.defined);
	return status;
}

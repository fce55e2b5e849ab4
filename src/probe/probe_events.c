#include "probe/probe_events.h"

#include "base/spelling.h"
#include "capture/events/own_probes.h"
#include "capture/host/tracefs.h"
#include "probe/probe_finder.h"
#include "probe/usdt.h"

#include <fnmatch.h>

struct definer {
	struct event_list *list;
	struct arena *arena;
	const struct notices *notices;
	struct error *error;
	struct probe_sites sites; /* of the event at hand */
};

static int by_name_and_path(const void *left, const void *right)
{
	const struct usdt_listing *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	return order ? order : strcmp(a->path, b->path);
}

void usdt_list(struct arena *arena, const struct text_list *paths, const char *pattern,
	       struct usdt_listings *listings)
{
	struct usdt_probes probes = { 0 };
	size_t kept = 0;

	array_for_each (path, paths) {
		struct elf_file *file = elf_file_open(*path, ELF_COPIED);

		probes.count = 0;
		if (file)
			usdt_probes_of(file, arena, &probes);
		array_for_each (probe, &probes)
			if (fnmatch(pattern, probe->name, 0) == 0)
				array_push(listings, (struct usdt_listing){ probe->name, *path });
		elf_file_close(file);
	}
	array_sort(listings, by_name_and_path);
	array_for_each (listing, listings)
		if (!kept || by_name_and_path(listing, &listings->items[kept - 1]))
			listings->items[kept++] = *listing;
	listings->count = kept;
	array_free(&probes);
}

/* `path` is NULL for the kernel. */
static bool add_sites(struct definer *definer, const char *path, const struct probe_point *point,
		      const char *arguments_text)
{
	struct probed_binary binary = { .is_kernel = !path };
	struct probe_finder finder = { &binary, .notices = definer->notices };
	struct probe_arguments arguments = { 0 };
	struct arena *arena = definer->arena;
	size_t first = definer->sites.count;
	bool added =
		probe_arguments_parse(arena, arguments_text ? arguments_text : "", &arguments,
				      definer->error) &&
		(!path || probed_binary_open(&binary, path, definer->error)) &&
		probe_finder_resolve(&finder, point, &arguments, &definer->sites, definer->error);

	for (size_t i = first; i < definer->sites.count; i++) {
		struct probe_site *site = &definer->sites.items[i];

		site->path = site->path ? arena_copy_string(arena, site->path) : NULL;
		site->place = arena_copy_string(arena, site->place);
		site->arguments = point->on_return && !arguments_text
					  ? " retval=$retval"
					  : arena_copy_string(arena, site->arguments);
	}
	array_free(&arguments);
	probe_finder_free(&finder);
	probed_binary_close(&binary);
	return added;
}

static bool define(struct definer *definer, size_t index)
{
	struct event_list *list = definer->list;
	struct event_terms *terms = &list->terms.items[index];
	bool in_kernel = terms->probe.kind == PROBE_KERNEL;
	struct own_probes **probes = &list->own_probes[in_kernel];
	const char *root = tracefs_root(definer->error);
	uint64_t id;

	if (root && !*probes)
		*probes = own_probes_new(root, in_kernel, definer->error);
	if (!root || !*probes ||
	    !(terms->tracepoint = own_probes_define(*probes, definer->arena, &definer->sites,
						    definer->error)) ||
	    !tracefs_read_id(root, terms->tracepoint, &id, definer->error))
		return false;
	list->recording->events.items[index]->attr.config = id;
	definer->sites.count = 0;
	return true;
}

static bool explain_missing(struct definer *definer, const struct text_list *paths,
			    const char *name)
{
	struct usdt_listings all = { 0 };
	struct spelling spelling = { .typed = name };

	usdt_list(definer->arena, paths, "*", &all);
	array_for_each (listing, &all)
		spelling_offer(&spelling, listing->name);
	array_free(&all);
	if (*spelling.nearest)
		return fail_here(
			definer->error,
			"none of the target's binaries has the probe %s\n  Did you mean %s?", name,
			spelling.nearest);
	return fail_here(
		definer->error,
		"none of the target's binaries has the probe %s\n"
		"  `plumb list sdt BINARY` shows those of one. For a binary that is loaded later, first run:\n"
		"  plumb probe -x BINARY '%s'",
		name, name);
}

static bool define_usdt(struct definer *definer, size_t index, const struct text_list *paths)
{
	struct recording *recording = definer->list->recording;
	const struct probe_request request = definer->list->terms.items[index].probe;
	const char *typed = recording->events.items[index]->name;
	struct usdt_listings listings = { 0 };

	usdt_list(definer->arena, paths, request.point, &listings);

	bool defined = listings.count || explain_missing(definer, paths, request.point);

	for (size_t i = 0, event = index; defined && i < listings.count; i++) {
		const struct usdt_listing *listing = &listings.items[i];
		bool is_last = i + 1 == listings.count;

		defined = add_sites(definer, listing->path,
				    &(struct probe_point){ .usdt = listing->name },
				    request.arguments);
		if (!defined || (!is_last && text_equals(listing[1].name, listing->name)))
			continue;
		if (text_starts_with(typed, request.point))
			recording_name_event(recording->events.items[event],
					     arena_format(definer->arena, "%s%s", listing->name,
							  typed + strlen(request.point)));
		defined =
			define(definer, event) &&
			(is_last || !recording->events.items[index]->group ||
			 fail(definer->error,
			      "'%s' is several probes, and a group cannot take wildcards for those",
			      request.point));
		event = recording->events.count;
		if (defined && !is_last)
			event_list_add_copy(definer->list, index);
	}
	array_free(&listings);
	return defined;
}

bool probe_events_define(struct event_list *list, const struct target *target, char *const *command,
			 const struct notices *notices, struct error *error)
{
	struct definer definer = { list, &list->recording->arena, notices, .error = error };
	struct text_list paths = { 0 };
	bool defined = true;

	for (size_t index = 0, count = list->terms.count; defined && index < count; index++) {
		const struct probe_request request = list->terms.items[index].probe;
		const struct probe_point point = { request.point, .on_return = request.on_return };

		if (request.kind == PROBE_USDT && !paths.count)
			target_binaries_list(definer.arena, target, command, &paths);
		if (request.kind == PROBE_USDT)
			defined = define_usdt(&definer, index, &paths);
		else if (request.kind)
			defined = add_sites(&definer,
					    request.binary
						    ? binary_named(definer.arena, request.binary)
						    : NULL,
					    &point, request.arguments) &&
				  define(&definer, index);
	}
	array_free(&paths);
	array_free(&definer.sites);
	return defined;
}

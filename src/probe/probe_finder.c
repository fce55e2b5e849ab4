#include "probe/probe_finder.h"

#include "base/running_kernel.h"
#include "binary/catalog/function_search.h"
#include "probe/dwarf_variables.h"
#include "probe/probe_fetches.h"
#include "probe/usdt.h"

#include <dwarf.h>
#include <inttypes.h>

static const char *no_dwarf(struct probed_binary *binary)
{
	return binary->is_kernel
		       ? "that takes the kernel's debug info\n  Install it, or give its vmlinux with -k."
		       : arena_format(
				 &binary->arena,
				 "%s has no debug info there\n  Build with -g, or install its debug package.",
				 binary->path);
}

static bool find_usdt(struct probed_binary *binary, const char *name, struct found_sites *found,
		      struct error *error)
{
	struct usdt_probes probes = { 0 };
	struct arena *arena = &binary->arena;
	uint64_t offset, semaphore;

	if (!binary->is_kernel)
		usdt_probes_of(binary->code, arena, &probes);
	array_for_each (probe, &probes) {
		if (!text_equals(probe->name, name) ||
		    !probed_binary_offset_of(binary, probe->address, &offset))
			continue;

		struct found_site site = { { binary->path,
					     .place = arena_format(arena, "%#" PRIx64, offset) },
					   .description = name };

		/* The kernel counts it up, so that the program works out the arguments. */
		if (probe->semaphore &&
		    probed_binary_offset_of(binary, probe->semaphore, &semaphore))
			site.site.place =
				arena_format(arena, "%s(%#" PRIx64 ")", site.site.place, semaphore);
		usdt_variables(binary, probe, &site.variables);
		array_push(found, site);
	}
	array_free(&probes);
	return found->count || fail(error, "%s has no USDT probe %s",
				    binary->is_kernel ? "the kernel" : binary->path, name);
}

static bool find_in_running_kernel(struct probe_finder *finder, const struct probe_point *point,
				   bool wants_variables, struct found_sites *found,
				   struct error *error)
{
	struct probed_binary *binary = finder->binary;
	struct kernel_symbol symbol;

	if (point->has_line || point->source)
		return fail(error, "cannot find a line or a source: %s", no_dwarf(binary));
	if (!running_kernel_find_symbol(point->function, &symbol))
		return fail(
			error,
			"the kernel has no function '%s'\n  It may be inlined. plumb probe -F lists those it has.",
			point->function);

	const char *place =
		arena_format(&binary->arena, "%s+%" PRIu64, point->function, point->offset);
	struct found_site site = {
		{ .place = binary->module
				   ? arena_format(&binary->arena, "%s:%s", binary->module, place)
				   : place,
		  .on_return = point->on_return },
		.description = place,
	};

	symbol.module[strcspn(symbol.module, "]")] = '\0';
	if (wants_variables && !finder->kernel_types)
		finder->kernel_types = kernel_types_open(*symbol.module ? symbol.module + 1 : NULL);
	if (point->offset ||
	    !kernel_types_find_function(finder->kernel_types, point->function, &binary->arena,
					&site.variables, &site.result))
		site.why_no_variables = no_dwarf(binary);
	array_push(found, site);
	return true;
}

static bool has_address(const struct dwarf_places *places, uint64_t address)
{
	array_for_each (place, places)
		if (place->address == address)
			return true;
	return false;
}

static bool find_entries(struct probe_finder *finder, const struct probe_point *point,
			 struct dwarf_places *places, struct error *error)
{
	struct probed_binary *binary = finder->binary;
	bool takes_inlines = finder->takes_inlines && !point->on_return && !point->offset;
	struct dwarf_places listed = { 0 };
	struct offset_list offsets = { 0 };
	bool has_symbols = function_search(binary->path, point->function, &offsets, error);
	uint64_t address;

	if ((takes_inlines || point->source) && probed_binary_dwarf(binary))
		dwarf_find_function(binary, point->function, point->source, &listed);
	array_for_each (offset, &offsets)
		if (has_symbols && segments_address_of(&binary->segments, *offset, &address) &&
		    (!point->source || has_address(&listed, address)))
			array_push(places,
				   (struct dwarf_place){ .address = address + point->offset });
	array_for_each (place, &listed)
		if (takes_inlines && dwarf_tag(&place->function) == DW_TAG_inlined_subroutine &&
		    !has_address(places, place->address))
			array_push(places, *place);
	array_free(&listed);
	array_free(&offsets);
	return places->count || (has_symbols && fail(error, "%s has no '%s' from %s", binary->path,
						     point->function, point->source));
}

static bool find_lines(struct probed_binary *binary, const struct probe_point *point,
		       struct dwarf_places *places, struct error *error)
{
	struct dwarf_places copies = { 0 };
	int first_line;

	if (!probed_binary_dwarf(binary))
		return fail(error, "cannot find a line: %s", no_dwarf(binary));
	if (point->function)
		dwarf_find_function(binary, point->function, point->source, &copies);
	else
		dwarf_find_line(binary, NULL, point->source, point->line, places);
	array_for_each (copy, &copies)
		if (!point->line)
			array_push(places, *copy);
		else if (dwarf_decl_file(&copy->function) &&
			 dwarf_decl_line(&copy->function, &first_line) == 0)
			dwarf_find_line(binary, &copy->function,
					text_base_name(dwarf_decl_file(&copy->function)),
					(uint64_t)first_line + point->line, places);
	array_free(&copies);
	return places->count ||
	       fail(error,
		    "%s has no code for line %" PRIu64
		    " of %s\n  plumb probe -L shows the lines that have.",
		    binary->path, point->line, point->function ? point->function : point->source);
}

static void add_site(struct probed_binary *binary, const struct probe_point *point,
		     struct dwarf_place place, bool wants_variables, struct found_sites *found)
{
	struct found_site site = { .site.on_return = point->on_return };
	bool has_dwarf = wants_variables && probed_binary_dwarf(binary);
	uint64_t offset;

	if (has_dwarf && !point->on_return)
		place.address = dwarf_first_address_with_parameters(binary, place.address);
	if (!probed_binary_offset_of(binary, place.address, &offset))
		return;
	if (!has_dwarf || !dwarf_variables_at(binary, &place, &site.variables, &site.result))
		site.why_no_variables = no_dwarf(binary);
	site.description = probed_binary_describe(binary, offset);
	site.site.path = binary->is_kernel ? NULL : binary->path;
	/* The kernel may have been moved, and its static functions share names. */
	site.site.place =
		binary->is_kernel
			? arena_format(&binary->arena, "_text+%" PRIu64,
				       place.address - probed_binary_address_of(binary, "_text"))
			: arena_format(&binary->arena, "%#" PRIx64, offset);
	array_push(found, site);
}

bool probe_finder_find(struct probe_finder *finder, const struct probe_point *point,
		       bool wants_variables, struct found_sites *found, struct error *error)
{
	struct probed_binary *binary = finder->binary;
	struct dwarf_places places = { 0 };

	if (point->usdt)
		return find_usdt(binary, point->usdt, found, error);
	if (!binary->code)
		return find_in_running_kernel(finder, point, wants_variables, found, error);

	bool is_found = point->has_line ? find_lines(binary, point, &places, error)
					: find_entries(finder, point, &places, error);

	array_for_each (place, &places)
		add_site(binary, point, *place, wants_variables, found);
	array_free(&places);
	return is_found && (found->count || fail(error, "that place is outside %s", binary->path));
}

bool probe_finder_resolve(struct probe_finder *finder, const struct probe_point *point,
			  const struct probe_arguments *arguments, struct probe_sites *sites,
			  struct error *error)
{
	struct found_sites found = { 0 };
	bool resolved = probe_finder_find(finder, point, probe_arguments_need_types(arguments),
					  &found, error) &&
			probe_fetches_choose(finder, point, arguments, &found, error);

	array_for_each (site, &found)
		if (resolved)
			array_push(sites, site->site);
	found_sites_free(&found);
	return resolved;
}

void found_sites_free(struct found_sites *found)
{
	array_for_each (site, found)
		array_free(&site->variables);
	array_free(found);
}

void probe_finder_free(struct probe_finder *finder)
{
	kernel_types_close(finder->kernel_types);
}

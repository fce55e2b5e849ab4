/* From a probe as it is written to the sites where it fires, and what it fetches at each. */
#pragma once

#include "base/probe_site.h"
#include "probe/btf_variables.h"
#include "probe/dwarf_places.h"

/* Set the first three, and leave the rest as zeroes. */
struct probe_finder {
	struct probed_binary *binary;
	bool takes_inlines;
	const struct notices *notices;

	struct kernel_types *kernel_types;
};

/* A site, with what is known there. All of its texts last as long as the binary. */
struct found_site {
	struct probe_site site;
	const char *description; /* as FUNCTION+OFFSET */
	struct variables variables;
	struct type result;
	const char *why_no_variables; /* NULL if they are known */
};

struct found_sites {
	struct found_site *items;
	size_t count, capacity;
};

/* Appends them, without arguments. A function's name has no wildcards, nor has a USDT probe's. */
bool probe_finder_find(struct probe_finder *finder, const struct probe_point *point,
		       bool wants_variables, struct found_sites *found, struct error *error);

/* Appends the sites of one tracepoint, which all get the same arguments. */
bool probe_finder_resolve(struct probe_finder *finder, const struct probe_point *point,
			  const struct probe_arguments *arguments, struct probe_sites *sites,
			  struct error *error);

void found_sites_free(struct found_sites *found);
void probe_finder_free(struct probe_finder *finder);

#include "commands/common/view_options.h"

#include "base/text.h"
#include "cli/terminal.h"
#include "views/tracepoint/tracepoint_text.h"

#include <unistd.h>

enum { WIDEST_COLUMN = 1000 };

bool option_set_fields(void *member, const char *value, struct error *error)
{
	return sort_order_parse_fields(member, value, error);
}

static void clear(struct pattern *pattern)
{
	if (pattern->is_set)
		regfree(&pattern->regex);
	pattern->is_set = false;
}

bool option_set_pattern(void *member, const char *value, struct error *error)
{
	struct pattern *pattern = member;

	clear(pattern);
	pattern->is_set = regcomp(&pattern->regex, value, REG_EXTENDED | REG_NOSUB) == 0;
	return pattern->is_set || fail(error, "'%s' is not a regular expression", value);
}

/* Sets `index` to that of `value` among the words. */
#define CHOOSE(index, value, ...)                                                                  \
	(((index) = text_index_among(value, (const char *const[]){ __VA_ARGS__ },                  \
				     sizeof(const char *[]){ __VA_ARGS__ } /                       \
					     sizeof(const char *))) <                              \
		 sizeof(const char *[]){ __VA_ARGS__ } / sizeof(const char *) ||                   \
	 fail(error, "'%s' is not one of " #__VA_ARGS__, value))

bool option_set_choice(void *member, const char *value, struct error *error)
{
	(void)error;
	*(enum choice *)member = value ? CHOSEN_ON : CHOSEN_OFF;
	return true;
}

bool option_set_relative(void *member, const char *value, struct error *error)
{
	size_t index;
	bool is_known = CHOOSE(index, value, "absolute", "relative");

	*(bool *)member = index;
	return is_known;
}

bool option_set_colours(void *member, const char *value, struct error *error)
{
	size_t index = 0;
	bool is_known = !value || CHOOSE(index, value, "always", "never", "auto");

	*(bool *)member = !index || (index == 2 && isatty(STDOUT_FILENO));
	return is_known;
}

static bool set_widths(void *member, const char *value, struct error *error)
{
	struct report_layout *layout = member;
	char *copy = copy_string(value), *rest = copy;
	bool parsed = true;
	size_t column = 0;
	uint64_t width = 0;

	for (const char *word; parsed && (word = text_next_item(&rest, ","));) {
		parsed = column < COUNT_OF(layout->widths) && text_to_u64(word, &width) &&
			 width <= WIDEST_COLUMN;
		if (parsed)
			layout->widths[column++] = (size_t)width;
	}
	free(copy);
	return parsed || fail(error, "'%s' is not a list of widths up to %d", value, WIDEST_COLUMN);
}

#define AT(member) offsetof(struct view_settings, member)

const struct option_spec row_view_options[] = {
	{ 'H', "hierarchy", VALUE_NONE, NULL, option_set_flag, AT(shown.layout.is_hierarchy),
	  "give each sort key a level, with the next one's rows under it" },
	{ 0, "children", VALUE_NONE, NULL, option_set_flag, AT(shown.profile.children),
	  "add callees' time to their callers (default; or --no-children)" },
	{ 0, "ignore-callees", VALUE_REQUIRED, "REGEX", option_set_pattern, AT(ignored_callees),
	  "count all that these functions call as their own" },
	{ 'n', "show-nr-samples", VALUE_NONE, NULL, option_set_flag, AT(measures.samples),
	  "add a column of sample counts" },
	{ 0, "show-total-period", VALUE_NONE, NULL, option_set_flag, AT(measures.period),
	  "add a column of event counts" },
	{ 0, "percentage", VALUE_REQUIRED, "KIND", option_set_relative,
	  AT(shown.profile.is_relative),
	  "shares of all samples (absolute, the default), or of those shown (relative)" },
	{ 0, "group-sort-idx", VALUE_REQUIRED, "N", option_set_number,
	  AT(shown.profile.leading_member),
	  "order a group's rows by this one of its events, from 0" },
	{ 'w', "column-widths", VALUE_REQUIRED, "LIST", set_widths, AT(shown.layout),
	  "fix the widths of the first columns" },
	{ 0, "tidy", VALUE_NONE, NULL, option_set_choice, AT(tidiness),
	  "fold recursion, drop what compilers add to names, and shorten those\nto fit (default on a terminal; or --no-tidy)" },
	{ 0, "raw-trace", VALUE_NONE, NULL, option_set_flag, AT(has_raw_payloads),
	  "show a tracepoint's fields as NAME=VALUE" },
	{ 0 },
};

static bool set_syntax(void *member, const char *value, struct error *error)
{
	size_t index;
	bool is_known = CHOOSE(index, value, "att", "intel");

	*(bool *)member = index;
	return is_known;
}

static bool set_source(void *member, const char *value, struct error *error)
{
	return option_set_flag(member, value ? NULL : "", error);
}

static bool set_percent_type(void *member, const char *value, struct error *error)
{
	struct annotation_layout *layout = member;
	size_t index;
	bool is_known =
		CHOOSE(index, value, "local-period", "local-hits", "global-period", "global-hits");

	layout->counts_hits = index % 2;
	layout->is_global = index / 2;
	return is_known;
}

#undef AT
#define AT(member) offsetof(struct annotation_layout, member)

const struct option_spec annotation_options[] = {
	{ 0, "source", VALUE_NONE, NULL, set_source, AT(hides_source),
	  "annotate with source lines and inlined origins (default; or --no-source)" },
	{ 'M', "disassembler-style", VALUE_REQUIRED, "STYLE", set_syntax, AT(is_intel),
	  "att (default) or intel, for x86" },
	{ 0, "asm-raw", VALUE_NONE, NULL, option_set_flag, AT(shows_bytes),
	  "show each instruction's bytes" },
	{ 0, "percent-type", VALUE_REQUIRED, "KIND", set_percent_type, 0,
	  "an instruction's share: local-period (default), local-hits,\nglobal-period or global-hits" },
	{ 0, "prefix", VALUE_REQUIRED, "DIR", option_set_text, AT(source_prefix),
	  "look for source files under DIR" },
	{ 0, "prefix-strip", VALUE_REQUIRED, "N", option_set_number, AT(stripped_folders),
	  "and without the first N folders of their paths" },
	{ 0 },
};

bool view_settings_settle(struct view_settings *view, const char *default_sort, struct error *error)
{
	struct profile_settings *profile = &view->shown.profile;
	const struct sort_key *parent = sort_key_named("parent");
	bool wants_parent = profile->needs_parent ||
			    key_list_has(&profile->sort.sorted_by, parent) ||
			    key_list_has(&profile->sort.fields, parent);

	if (wants_parent && !view->parent.is_set &&
	    !option_set_pattern(&view->parent, "^sys_|^do_page_fault", error))
		return false;
	profile->parent = view->parent.is_set ? &view->parent.regex : NULL;
	profile->ignored_callees =
		view->ignored_callees.is_set ? &view->ignored_callees.regex : NULL;
	profile->print_payloads = view->has_raw_payloads ? tracepoint_text_of_raw_payloads
							 : tracepoint_text_of_payloads;
	/* Those two are for programs, and a history is of addresses. */
	profile->is_tidy = view->tidiness
				   ? view->tidiness == CHOSEN_ON
				   : isatty(STDOUT_FILENO) && !view->shown.layout.separator &&
					     profile->graph.style != GRAPH_FOLDED &&
					     !profile->graph.shows_history;
	view->shown.layout.width =
		profile->is_tidy && !view->shown.layout.separator ? terminal_width() : 0;
	/* A sample would count once for each of its callers in the levels above them. */
	if (view->shown.layout.is_hierarchy) {
		profile->children = false;
		profile->grouping = GROUPS_NONE;
	}
	return profile_settle_sort(profile, default_sort, view->measures, error);
}

void view_settings_free(struct view_settings *view)
{
	clear(&view->parent);
	clear(&view->ignored_callees);
}

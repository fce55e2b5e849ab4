#include "analysis/annotate/annotation.h"

#include "base/clock.h"
#include "base/text.h"

bool annotation_function_at(struct locations *locations, uint32_t id,
			    struct annotated_function *function)
{
	struct frame_list names = locations_names(locations, id);
	const struct location *location = &locations->all.items[id];

	if (location->kind == FRAME_LANGUAGE) {
		const struct frame *innermost = locations_lines(locations, id).frames;

		*function =
			(struct annotated_function){ location->binary, innermost->function,
						     .start = innermost->identity->declared.line,
						     .identity = innermost->identity };
		return innermost->file;
	}

	struct symbol_place symbol = location->binary
					     ? symbols_at(location->binary, location->offset)
					     : (struct symbol_place){ 0 };

	*function = (struct annotated_function){ .binary = location->binary,
						 .name = names.frames[names.count - 1].function,
						 .start = location->offset - symbol.offset };
	function->end = function->start + symbol.size;
	return symbol.name && function->name;
}

static bool has_name(struct frame_list names, const char *name)
{
	size_t length = strlen(name);

	/* A clone, a version or a namesake will do, and so will code that it shares with others. */
	for (size_t i = 0; i < names.count; i++) {
		const char *own = names.frames[i].function;

		for (const char *at = own; at && (at = strstr(at, name)) && length; at++)
			if ((at == own || (at - own > 2 && at[-2] == '|')) &&
			    strchr(".@( ", at[length]))
				return true;
	}
	return false;
}

static int compare_functions(const void *left, const void *right)
{
	const struct annotated_function *a = left, *b = right;

	if (a->event != b->event)
		return COMPARE(a->event, b->event);
	return a->weight.period != b->weight.period ? COMPARE(b->weight.period, a->weight.period)
						    : strcmp(a->name, b->name);
}

/* A line of a language is charged with the native code that it calls, up to the next such line. */
static uint32_t charged_location(const struct tally *tally, struct locations *locations,
				 const struct tally_entry *entry, bool is_for_language)
{
	const struct prefix_node *nodes = tally->stacks.nodes.items;

	for (uint32_t at = entry->stack; is_for_language && at != NO_PARENT;
	     at = nodes[at].parent) {
		const struct location *location = &locations->all.items[nodes[at].frame];

		if (location->kind == FRAME_LANGUAGE &&
		    !locations_language_function(locations, location)->is_stand_in)
			return nodes[at].frame;
	}
	return entry->leaf;
}

struct function_sums {
	struct session *session;
	const char *name;
	struct function_list functions;
	struct interner keys;
};

static void charge(struct function_sums *sums, uint32_t id, uint32_t event, struct weight weight)
{
	struct locations *locations = sums->session->locations;
	struct annotated_function function;
	struct frame_ref frame;

	if (!annotation_function_at(locations, id, &function) ||
	    !filter_first_frame(&sums->session->filter, locations, id, &frame) ||
	    (sums->name && !has_name(locations_names(locations, id), sums->name)))
		return;
	function.event = event;

	const uint64_t key[] = { function.binary->id, function.start, event,
				 (uintptr_t)function.identity };
	uint32_t index = intern(&sums->keys, key, sizeof key);

	if (index >= sums->functions.count)
		array_push(&sums->functions, function);
	weight_add(&sums->functions.items[index].weight, weight);
}

struct function_list annotation_find_functions(const struct tally *tally, struct session *session,
					       const char *name)
{
	struct function_sums sums = { session, .name = name };

	array_for_each (entry, &tally->entries) {
		uint32_t event = tally_context(tally, entry->context)->event;
		uint32_t in_language = charged_location(tally, session->locations, entry, true);

		charge(&sums, entry->leaf, event, entry->weight);
		if (in_language != entry->leaf)
			charge(&sums, in_language, event, entry->weight);
	}
	array_sort(&sums.functions, compare_functions);
	interner_free(&sums.keys);
	return sums.functions;
}

static bool is_inside(const struct annotated_function *function, struct locations *locations,
		      uint32_t id)
{
	const struct location *location = &locations->all.items[id];

	if (function->identity)
		return location->kind == FRAME_LANGUAGE &&
		       locations_names(locations, id).frames->identity == function->identity;
	return location->binary == function->binary &&
	       location->offset - function->start < function->end - function->start;
}

/* Samples that have no line count for the function's first. */
static uint64_t offset_in(const struct annotated_function *function, struct locations *locations,
			  uint32_t id)
{
	if (!function->identity)
		return locations->all.items[id].offset;

	uint32_t line = locations_lines(locations, id).frames->line;

	return line ? line : function->identity->declared.line;
}

/* No runtime says where a function ends, so it is listed up to its last line with samples. */
static void list_lines(struct annotation *annotation, const struct offset_list *sampled)
{
	enum { LONGEST_GAP = 200 };
	struct annotated_function *function = &annotation->function;
	uint64_t next = function->identity->declared.line;

	array_for_each (line, sampled) {
		if (!annotation->listing.instructions.count
			    ? *line < next || *line - next > LONGEST_GAP
			    : *line > next + LONGEST_GAP)
			next = *line;
		for (; next <= *line; next++)
			array_push(&annotation->listing.instructions,
				   (struct listed_instruction){ next, 1, .mnemonic = "",
								.operands = "" });
	}
	function->start = annotation->listing.instructions.items[0].offset;
	function->end = next;
}

static int compare_offsets(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

bool annotation_make(struct annotation *annotation, const struct annotated_function *function,
		     const struct tally *tally, const struct session *session, struct error *error)
{
	struct offset_list starts = { 0 };

	annotation->function = *function;
	function->binary->users++;
	array_for_each (entry, &tally->entries) {
		uint32_t id =
			charged_location(tally, session->locations, entry, function->identity);

		if (!is_inside(function, session->locations, id))
			continue;
		array_push(&starts, offset_in(function, session->locations, id));
		if (function->identity)
			annotation->file = locations_lines(session->locations, id).frames->file;
	}
	array_sort(&starts, compare_offsets);
	annotation->recorded_at = ns_of_timespec(session->modified);
	if (annotation->file)
		list_lines(annotation, &starts);

	bool listed = function->identity
			      ? annotation->file || fail(error, "it has no samples of its own")
			      : listing_make(&annotation->listing, function->binary,
					     function->start, function->end, &starts, error);

	array_free(&starts);
	if (listed)
		annotation_weigh(annotation, tally, session);
	return listed;
}

size_t annotation_find(const struct annotation *annotation, uint64_t offset)
{
	size_t low = 0, high = annotation->listing.instructions.count;

	if (offset < annotation->function.start || offset >= annotation->function.end)
		return SIZE_MAX;
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (annotation->listing.instructions.items[middle].offset <= offset)
			low = middle;
		else
			high = middle;
	}
	return low;
}

static void add_block(struct annotation *annotation, const struct timed_block *block, size_t first,
		      size_t last)
{
	for (size_t i = first; i <= last; i++) {
		annotation->counts[i].instructions +=
			(double)(last - first + 1) * (double)block->runs;
		annotation->counts[i].cycles += (double)block->cycles;
	}
	annotation->counts[last].ending_runs += block->runs;
	annotation->counts[last].ending_cycles += block->cycles;
	annotation->has_cycles = true;
}

void annotation_weigh(struct annotation *annotation, const struct tally *tally,
		      const struct session *session)
{
	if (annotation->function.event < tally->event_totals.count)
		annotation->event_total = tally->event_totals.items[annotation->function.event];

	struct annotated_function *function = &annotation->function;
	const struct location *all = session->locations->all.items;

	free(annotation->counts);
	annotation->counts =
		allocate_zeroed(annotation->listing.instructions.count, sizeof *annotation->counts);
	function->weight = (struct weight){ 0 };
	array_for_each (entry, &tally->entries) {
		uint32_t id =
			charged_location(tally, session->locations, entry, function->identity);

		if (!is_inside(function, session->locations, id) ||
		    tally_context(tally, entry->context)->event != function->event)
			continue;

		size_t index =
			annotation_find(annotation, offset_in(function, session->locations, id));

		if (index != SIZE_MAX) /* a live view may have come to further lines */
			weight_add(&annotation->counts[index].weight, entry->weight);
		weight_add(&function->weight, entry->weight);
	}
	array_for_each (block, &tally->blocks)
		if (!function->identity && is_inside(function, session->locations, block->first) &&
		    is_inside(function, session->locations, block->last))
			add_block(annotation, block,
				  annotation_find(annotation, all[block->first].offset),
				  annotation_find(annotation, all[block->last].offset));
}

void annotation_free(struct annotation *annotation)
{
	if (annotation->function.binary)
		annotation->function.binary->users--;
	listing_free(&annotation->listing);
	free(annotation->counts);
	*annotation = (struct annotation){ 0 };
}

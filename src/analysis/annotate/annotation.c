#include "analysis/annotate/annotation.h"

#include "base/text.h"

bool annotation_function_at(struct locations *locations, uint32_t id,
			    struct annotated_function *function)
{
	struct frame_list names = locations_names(locations, id);
	const struct location *location = &locations->all.items[id];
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

struct function_list annotation_find_functions(const struct tally *tally, struct session *session,
					       const char *name)
{
	struct function_list functions = { 0 };
	struct interner keys = { 0 };
	struct annotated_function function;
	struct frame_ref frame;

	array_for_each (entry, &tally->entries) {
		if (!annotation_function_at(session->locations, entry->leaf, &function) ||
		    !filter_first_frame(&session->filter, session->locations, entry->leaf,
					&frame) ||
		    (name && !has_name(locations_names(session->locations, entry->leaf), name)))
			continue;
		function.event = tally_context(tally, entry->context)->event;

		const uint64_t key[] = { function.binary->id, function.start, function.event };
		uint32_t index = intern(&keys, key, sizeof key);

		if (index >= functions.count)
			array_push(&functions, function);
		weight_add(&functions.items[index].weight, entry->weight);
	}
	array_sort(&functions, compare_functions);
	interner_free(&keys);
	return functions;
}

static bool is_inside(const struct annotated_function *function, const struct location *location)
{
	return location->binary == function->binary &&
	       location->offset - function->start < function->end - function->start;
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
	array_for_each (entry, &tally->entries)
		if (is_inside(function, &session->locations->all.items[entry->leaf]))
			array_push(&starts, session->locations->all.items[entry->leaf].offset);
	array_sort(&starts, compare_offsets);

	bool listed = listing_make(&annotation->listing, function->binary, function->start,
				   function->end, &starts, error);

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
	struct annotated_function *function = &annotation->function;
	const struct location *all = session->locations->all.items;

	free(annotation->counts);
	annotation->counts =
		allocate_zeroed(annotation->listing.instructions.count, sizeof *annotation->counts);
	function->weight = (struct weight){ 0 };
	array_for_each (entry, &tally->entries) {
		if (!is_inside(function, &all[entry->leaf]) ||
		    tally_context(tally, entry->context)->event != function->event)
			continue;
		weight_add(&annotation->counts[annotation_find(annotation, all[entry->leaf].offset)]
				    .weight,
			   entry->weight);
		weight_add(&function->weight, entry->weight);
	}
	array_for_each (block, &tally->blocks)
		if (is_inside(function, &all[block->first]) &&
		    is_inside(function, &all[block->last]))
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

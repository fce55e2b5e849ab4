#include "session/filter.h"

#include "binary/symbols/folding.h"

#include <string.h>

bool number_set_takes(const struct number_set *set, uint64_t number)
{
	array_for_each (range, &set->ranges)
		if (range->first <= number && number <= range->last)
			return true;
	return !set->ranges.count;
}

static bool has_name(const struct interner *names, const char *name)
{
	return !names->values.count ||
	       (name && interner_find(names, name, strlen(name)) != MAP_ABSENT);
}

/* A plain name takes in all its namesakes, and the code that it shares with other functions. */
static bool has_function(const struct interner *names, const struct frame *frame)
{
	if (has_name(names, frame->function))
		return true;
	for (const char *name = frame->identity ? frame->identity->name : NULL, *end; name;
	     name = end ? end + strlen(FOLDED_SEPARATOR) : NULL) {
		end = strstr(name, FOLDED_SEPARATOR);
		if (interner_find(names, name, end ? (size_t)(end - name) : strlen(name)) !=
		    MAP_ABSENT)
			return true;
	}
	return false;
}

bool filter_hides(const struct filter *filter, struct locations *locations, uint32_t location)
{
	return (locations->all.items[location].in_kernel ? filter->hidden.kernel
							 : filter->hidden.user) ||
	       (filter->hidden.unresolved &&
		!locations_names(locations, location).frames->function);
}

bool filter_has_address(const struct filter *filter, struct locations *locations, uint32_t location,
			uint64_t address)
{
	if (!filter->addresses.ranges.count)
		return false;

	struct frame_list names = locations_names(locations, location);

	return number_set_takes(&filter->addresses, address) ||
	       number_set_takes(&filter->addresses,
				address - names.frames[names.count - 1].symbol_offset);
}

static bool is_about_functions(const struct filter *filter)
{
	return filter->symbols.values.count || filter->part_of_symbol;
}

void filter_clip_wait(const struct filter *filter, struct sample *wait)
{
	uint64_t start = wait->time - (wait->period < wait->time ? wait->period : wait->time);
	uint64_t inside = 0, end = 0;

	/* Ranges may overlap, so each turn takes the earliest that is left. */
	for (uint64_t from = 0; from != UINT64_MAX;) {
		uint64_t until = 0;

		from = UINT64_MAX;
		array_for_each (range, &filter->times.ranges) {
			uint64_t first = range->first > start ? range->first : start;
			uint64_t last = range->last < wait->time ? range->last : wait->time;

			if (first < last && first < from) {
				from = first;
				until = last;
			}
		}
		if (from != UINT64_MAX) {
			inside += until - from;
			start = end = until;
		}
	}
	if (inside) {
		wait->period = inside;
		wait->time = end;
	}
}

bool filter_takes_sample(const struct filter *filter, const struct sample *sample)
{
	return number_set_takes(&filter->times, sample->time) &&
	       number_set_takes(&filter->cpus, (uint32_t)sample->cpu);
}

bool filter_takes_thread(const struct filter *filter, const struct thread *thread)
{
	return has_name(&filter->comms, thread->comm) &&
	       number_set_takes(&filter->pids, (uint32_t)thread->pid) &&
	       number_set_takes(&filter->tids, (uint32_t)thread->tid);
}

bool filter_takes_frame(const struct filter *filter, struct locations *locations,
			struct frame_ref frame)
{
	const struct binary *binary = locations->all.items[frame.location].binary;

	if (!has_name(&filter->dsos, location_binary_name(&locations->all.items[frame.location])) &&
	    !has_name(&filter->dsos, binary ? binary->long_name : NULL))
		return false;
	if (!location_is_cut(&locations->all.items[frame.location]) &&
	    filter_hides(filter, locations, frame.location))
		return false;
	if (!is_about_functions(filter))
		return true;

	const struct frame *named = &locations_names(locations, frame.location).frames[frame.depth];

	return has_function(&filter->symbols, named) &&
	       (!filter->part_of_symbol ||
		(named->function && strstr(named->function, filter->part_of_symbol)));
}

bool filter_first_frame(const struct filter *filter, struct locations *locations, uint32_t location,
			struct frame_ref *frame)
{
	size_t count = is_about_functions(filter) ? locations_names(locations, location).count : 1;

	for (*frame = (struct frame_ref){ location, 0 }; frame->depth < count; frame->depth++)
		if (filter_takes_frame(filter, locations, *frame))
			return true;
	return false;
}

void filter_free(struct filter *filter)
{
	interner_free(&filter->comms);
	interner_free(&filter->dsos);
	interner_free(&filter->symbols);
	array_free(&filter->pids.ranges);
	array_free(&filter->tids.ranges);
	array_free(&filter->cpus.ranges);
	array_free(&filter->times.ranges);
	array_free(&filter->addresses.ranges);
	array_free(&filter->parallelisms.ranges);
}

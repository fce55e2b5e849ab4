#include "machine/locations/locations.h"

#include "base/parallel.h"
#include "base/sort.h"

enum { RECENT_BITS = 14 };

/* What is known of an address besides its number. */
enum {
	IN_KERNEL = 1,
	IS_RETURN_ADDRESS = 2,
	IS_CUT = 4,
	IS_WAIT = 8,
	BRANCH_END_SHIFT = 4,
	FLAG_BITS = 6
};

/* Saves finding the mapping and then the location. */
struct recent_address {
	uint64_t address, version_and_flags;
	uint32_t location;
};

struct locations *locations_new(struct machine *machine, struct name_detail detail,
				const struct locations *compared_with)
{
	struct locations *locations = allocate_zeroed(1, sizeof *locations);

	locations->machine = machine;
	locations->detail = detail;
	locations->namesakes = compared_with ? compared_with->namesakes : &locations->own_namesakes;
	locations->recent = allocate_zeroed(1 << RECENT_BITS, sizeof *locations->recent);
	return locations;
}

static enum frame_kind kind_of(const struct binary *binary, unsigned flags)
{
	if (flags & (IS_CUT | IS_WAIT))
		return flags & IS_CUT ? FRAME_CUT : FRAME_WAIT;
	if (binary && binary->kind == BINARY_LANGUAGE)
		return FRAME_LANGUAGE;
	return binary && binary_is_a_runtimes(binary) ? FRAME_GENERATED : FRAME_NATIVE;
}

static struct location describe(struct binary *binary, uint64_t offset, unsigned flags,
				uint32_t code_name)
{
	return (struct location){
		.binary = binary,
		.offset = offset,
		.code_name = code_name,
		.in_kernel = flags & IN_KERNEL,
		.is_return_address = flags & IS_RETURN_ADDRESS,
		.kind = (uint8_t)kind_of(binary, flags),
		.branch_end = (uint8_t)(flags >> BRANCH_END_SHIFT),
	};
}

static unsigned flags_of(const struct location *location)
{
	return (location->in_kernel ? IN_KERNEL : 0U) |
	       (location->is_return_address ? IS_RETURN_ADDRESS : 0U) |
	       (location_is_cut(location) ? IS_CUT : 0U) |
	       (location_is_wait(location) ? IS_WAIT : 0U) |
	       (unsigned)location->branch_end << BRANCH_END_SHIFT;
}

/* Returns the number of the one at that place, if there is one already. */
static uint32_t add_location(struct locations *locations, struct location location)
{
	struct map *map = location.code_name ? &locations->by_code_name : &locations->by_place;
	uint32_t owner = location.code_name ? location.code_name
			 : location.binary  ? location.binary->id + 1
					    : 0;
	uint32_t id = map_number(map, location.offset, owner << FLAG_BITS | flags_of(&location),
				 locations->all.count);

	if (id < locations->all.count)
		return id;
	if (location.binary)
		location.binary->holders++;
	array_push(&locations->all, location);
	return id;
}

static uint32_t intern_location(struct locations *locations, struct binary *binary, uint64_t offset,
				unsigned flags)
{
	return add_location(locations, describe(binary, offset, flags, 0));
}

static uint32_t look_up(struct locations *locations, const struct process *process,
			uint64_t address, unsigned flags)
{
	/* PowerPC's kernel puts 0 in the place of a frame that it does not know. */
	if (!address)
		flags &= ~(unsigned)IS_RETURN_ADDRESS;
	if (flags & IS_RETURN_ADDRESS)
		address--;
	if (flags & IN_KERNEL)
		return intern_location(locations,
				       machine_kernel_binary_at(locations->machine, address),
				       address, flags);

	const struct mapping *mapping = mappings_find(&process->mappings, address);
	const struct mapping *named = mappings_find(&process->named_code, address);
	const struct mapping *logged = mappings_find(&process->jit_functions, address);

	if (named && (!mapping || binary_is_a_runtimes(mapping->binary)))
		return add_location(locations, describe(named->binary, address, flags,
							(uint32_t)named->to_offset + 1));
	if (logged)
		mapping = logged;
	if (!mapping)
		return intern_location(locations, NULL, address, flags);
	return intern_location(locations, mapping->binary, address + mapping->to_offset, flags);
}

static inline size_t recent_index(uint64_t address)
{
	return (size_t)(address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS));
}

static inline uint32_t locate(struct locations *locations, const struct process *process,
			      uint64_t address, unsigned flags)
{
	struct recent_address *recent = &locations->recent[recent_index(address)];
	const struct mappings *mappings =
		flags & IN_KERNEL ? &locations->machine->modules : &process->mappings;
	uint64_t tag = mappings->version << FLAG_BITS | flags;

	if (recent->address != address || recent->version_and_flags != tag)
		*recent = (struct recent_address){ address, tag,
						   look_up(locations, process, address, flags) };
	return recent->location;
}

uint32_t locations_of_sample(struct locations *locations, const struct sample *sample,
			     const struct process *process)
{
	switch (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_KERNEL:
		return locate(locations, NULL, sample->ip, IN_KERNEL);
	case PERF_RECORD_MISC_USER:
		return locate(locations, process, sample->ip, 0);
	default:
		return intern_location(locations, NULL, sample->ip, 0);
	}
}

uint32_t locations_of_branch(struct locations *locations, const struct process *process,
			     uint64_t address, enum branch_end end)
{
	unsigned flags = (unsigned)end << BRANCH_END_SHIFT;

	if (machine_address_is_in_kernel(locations->machine, process, address))
		flags |= IN_KERNEL;
	return locate(locations, process, address, flags);
}

uint32_t locations_in_binary(struct locations *locations, struct binary *binary, uint64_t offset)
{
	return intern_location(locations, binary, offset,
			       binary_is_in_kernel(binary) ? IN_KERNEL : 0);
}

uint32_t locations_of_loop(struct locations *locations, uint32_t source)
{
	struct location place = locations->all.items[source];

	return intern_location(locations, place.binary, place.offset,
			       BRANCH_LOOP << BRANCH_END_SHIFT | (place.in_kernel ? IN_KERNEL : 0));
}

uint32_t locations_cut(struct locations *locations, enum stop_reason reason)
{
	return intern_location(locations, NULL, reason, IS_CUT);
}

uint32_t locations_wait(struct locations *locations, const char *name)
{
	return intern_location(locations, NULL, intern(&locations->wait_names, name, strlen(name)),
			       IS_WAIT | IN_KERNEL);
}

uint32_t locations_in_kernel(struct locations *locations, uint64_t address, bool is_return_address)
{
	return locate(locations, NULL, address,
		      is_return_address ? IN_KERNEL | IS_RETURN_ADDRESS : IN_KERNEL);
}

static const struct language_place *place_of(const struct locations *locations, uint64_t number)
{
	return &locations->machine->recording->places.items[number - 1];
}

static const struct language_function *function_of(const struct locations *locations,
						   const struct language_place *place)
{
	return &locations->machine->recording->functions.items[place->function - 1];
}

uint32_t locations_of_place(struct locations *locations, uint32_t place)
{
	array_grow_zeroed(&locations->by_language_place, place + (size_t)1);

	uint32_t *known = &locations->by_language_place.items[place];

	if (!*known) {
		struct binary *binary = catalog_find_language(
			locations->machine->catalog,
			function_of(locations, place_of(locations, place))->language);

		*known = intern_location(locations, binary, place, 0) + 1;
	}
	return *known - 1;
}

/* Innermost first. Returns how many there are. */
static size_t inlined_places(const struct locations *locations, const struct location *location,
			     const struct language_place *places[MOST_SOURCE_FRAMES])
{
	size_t count = 1;

	for (places[0] = place_of(locations, location->offset);
	     places[count - 1]->inlined_in && count < MOST_SOURCE_FRAMES; count++)
		places[count] = place_of(locations, places[count - 1]->inlined_in);
	return count;
}

const struct language_function *locations_language_function(const struct locations *locations,
							    const struct location *location)
{
	const struct language_place *places[MOST_SOURCE_FRAMES];

	return function_of(locations, places[inlined_places(locations, location, places) - 1]);
}

static struct frame_list names_of_place(const struct locations *locations,
					const struct location *location, struct name_detail detail)
{
	const struct language_place *places[MOST_SOURCE_FRAMES];
	struct source_frames sources; /* large, so only what is needed is set */

	sources.count = inlined_places(locations, location, places);
	for (size_t i = 0; i < sources.count; i++) {
		const struct language_function *function = function_of(locations, places[i]);

		sources.items[i] = (struct source_frame){
			{ .name = function->name, .file = function->file, .line = function->line },
			*function->file ? function->file : NULL,
			places[i]->line
		};
	}
	return symbolize_from_source(location->binary, &sources, detail);
}

uint32_t locations_of_user_frame(struct locations *locations, const struct walked_stack *walked,
				 const struct process *process, size_t index)
{
	return locate(locations, process, walked->user[index],
		      index && !walked->user_has_lookup_addresses ? IS_RETURN_ADDRESS : 0);
}

void locations_of_user_part(struct locations *locations, const struct walked_stack *walked,
			    const struct process *process, uint32_t *ids)
{
	const unsigned flags = walked->user_has_lookup_addresses ? 0 : IS_RETURN_ADDRESS;
	const uint64_t tag = process->mappings.version << FLAG_BITS | flags;
	const struct recent_address *const cache = locations->recent;
	const uint64_t *const addresses = walked->user;
	const size_t count = walked->user_count;

	if (count)
		ids[0] = locate(locations, process, addresses[0], 0);
	/* This is locate again, with all that a hit needs kept in registers. */
	for (size_t i = 1; i < count; i++) {
		const struct recent_address *recent = &cache[recent_index(addresses[i])];

		ids[i] = recent->address == addresses[i] && recent->version_and_flags == tag
				 ? recent->location
				 : locate(locations, process, addresses[i], flags);
	}
}

static struct frame_list names_without_binary(struct locations *locations,
					      const struct location *location)
{
	static const struct frame unknown;
	struct frame frame = {
		.function = location_is_wait(location)
				    ? locations->wait_names.values.items[location->offset].bytes
				    : NULL
	};

	if (location_is_cut(location))
		frame.function = arena_format(&locations->arena, "[cut: %s]",
					      stop_reason_name((enum stop_reason)location->offset));
	return (struct frame_list){
		frame.function ? arena_copy(&locations->arena, &frame, sizeof frame) : &unknown, 1
	};
}

static const struct code_name *code_name_of(const struct locations *locations,
					    const struct location *location)
{
	return &locations->machine->recording->code_names.items[location->code_name - 1];
}

const char *locations_symbol(const struct locations *locations, const struct location *location)
{
	if (!location->binary)
		return NULL;
	if (location->kind == FRAME_LANGUAGE)
		return locations_language_function(locations, location)->name;
	if (location->code_name)
		return *code_name_of(locations, location)->name
			       ? code_name_of(locations, location)->name
			       : NULL;

	const char *carried = carried_symbols_at(&locations->machine->recorded_symbols,
						 location->binary, location->offset)
				      .name;

	return carried ? carried : symbols_at(location->binary, location->offset).name;
}

/* The binary's own file knows more, if it is there. */
static struct frame_list names_in_binary(struct locations *locations,
					 const struct location *location, struct name_detail detail)
{
	struct binary *binary = location->binary;

	if (location->kind == FRAME_LANGUAGE)
		return names_of_place(locations, location, detail);
	if (location->code_name)
		return symbolize_as(binary, locations_symbol(locations, location),
				    location->offset - code_name_of(locations, location)->start);

	struct recorded_symbols *carried = &locations->machine->recorded_symbols;
	bool has_list = recorded_symbols_cover(carried, binary);
	struct frame_list own = symbolize(binary, location->offset, detail);

	if (!has_list || (binary->build_id.size && own.frames[own.count - 1].function))
		return own;

	struct frame_list listed = recorded_symbols_describe(carried, binary, location->offset);

	binary->problem = NULL;
	return listed.count ? listed : own;
}

struct frame_list locations_names(struct locations *locations, uint32_t id)
{
	struct location *location = &locations->all.items[id];

	if (!location->names.count)
		location->names = location->binary
					  ? names_in_binary(locations, location, locations->detail)
					  : names_without_binary(locations, location);
	return location->names;
}

struct frame_list locations_lines(struct locations *locations, uint32_t id)
{
	struct location *location = &locations->all.items[id];
	const struct name_detail detail = { .inlines = locations->detail.inlines, .lines = true };

	if (location->binary && !location->has_lines && !locations->detail.lines)
		location->names = names_in_binary(locations, location, detail);
	location->has_lines = true;
	return locations_names(locations, id);
}

struct unnamed {
	uint64_t offset;
	uint64_t location;
};

struct binary_share {
	ARRAY(struct unnamed) unnamed;
};

struct naming {
	struct locations *locations;
	struct binary_share *shares;
	struct progress *progress;
};

static int largest_first(const void *left, const void *right)
{
	const struct binary_share *a = left, *b = right;

	return COMPARE(b->unnamed.count, a->unnamed.count);
}

static void name_share(void *context, size_t index)
{
	struct naming *naming = context;
	struct binary_share *share = &naming->shares[index];

	/* In address order, one compile unit's DWARF stays in the CPU's cache. */
	sort_by_leading_u64(share->unnamed.items, share->unnamed.count, sizeof(struct unnamed));
	array_for_each (unnamed, &share->unnamed) {
		locations_names(naming->locations, (uint32_t)unnamed->location);
		progress_advance(naming->progress, 1);
	}
	array_free(&share->unnamed);
}

static void tell_namesakes_apart(struct locations *locations)
{
	const struct catalog *catalog = locations->machine->catalog;
	bool has_changed = false;

	array_for_each (binary, &catalog->binaries)
		functions_find_namesakes(*binary, locations->namesakes);
	array_for_each (binary, &catalog->binaries)
		has_changed |= functions_tell_apart(*binary, locations->namesakes);
	for (size_t id = 0; has_changed && id < locations->all.count; id++)
		symbolize_refresh(locations->all.items[id].names);
}

void locations_symbolize_all(struct locations *locations, struct progress *progress)
{
	size_t count = locations->machine->catalog->binaries.count + 1;
	struct naming naming = { locations, allocate_zeroed(count, sizeof *naming.shares),
				 progress };

	progress_begin(progress, "Looking up names", locations->all.count);
	for (size_t id = 0; id < locations->all.count; id++) {
		const struct location *location = &locations->all.items[id];
		struct binary_share *share =
			&naming.shares[location->binary ? location->binary->id + 1 : 0];

		array_push(&share->unnamed, (struct unnamed){ location->offset, id });
	}
	qsort(naming.shares, count, sizeof *naming.shares, largest_first);
	parallel_for(count, name_share, &naming);
	free(naming.shares);
	tell_namesakes_apart(locations);
}

bool *locations_binaries_hit(const struct locations *locations)
{
	bool *is_hit = allocate_zeroed(locations->machine->catalog->binaries.count, sizeof *is_hit);

	array_for_each (location, &locations->all)
		if (location->binary && !location->code_name && location->kind != FRAME_LANGUAGE)
			is_hit[location->binary->id] = true;
	return is_hit;
}

void locations_expand(struct locations *locations, struct stack stack, size_t limit,
		      struct frame_refs *frames)
{
	frames->count = 0;
	for (size_t i = 0; i < stack.count; i++) {
		uint32_t id = stack.locations[i];
		size_t count = locations_names(locations, id).count;

		for (uint32_t depth = 0; depth < count; depth++) {
			if (frames->count == limit && !location_is_cut(&locations->all.items[id])) {
				uint32_t cut = locations_cut(locations, STOP_DEPTH_LIMIT);

				locations_names(locations, cut);
				array_push(frames, (struct frame_ref){ cut, 0 });
				return;
			}
			array_push(frames, (struct frame_ref){ id, depth });
		}
	}
}

void locations_drop_unused(struct locations *locations, uint32_t *ids)
{
	bool *is_in_use =
		allocate_zeroed(locations->machine->catalog->binaries.count, sizeof(bool));
	size_t count = locations->all.count;
	struct location *all = locations->all.items;

	for (size_t id = 0; id < count; id++)
		if (all[id].binary)
			is_in_use[all[id].binary->id] |=
				ids[id] != MAP_ABSENT || binary_is_open(all[id].binary);
	map_free(&locations->by_place);
	map_free(&locations->by_code_name);
	locations->by_language_place.count = 0;
	memset(locations->recent, 0, sizeof *locations->recent << RECENT_BITS);
	locations->all.count = 0;
	for (size_t id = 0; id < count; id++) {
		struct binary *binary = all[id].binary;

		if (binary)
			binary->holders--;
		if (ids[id] != MAP_ABSENT ||
		    (binary ? is_in_use[binary->id]
			    : location_is_cut(&all[id]) || location_is_wait(&all[id])))
			ids[id] = add_location(locations, all[id]);
	}
	free(is_in_use);
}

void locations_free(struct locations *locations)
{
	if (!locations)
		return;
	array_for_each (location, &locations->all)
		if (location->binary)
			location->binary->holders--;
	namesakes_free(&locations->own_namesakes);
	map_free(&locations->by_code_name);
	array_free(&locations->all);
	array_free(&locations->by_language_place);
	interner_free(&locations->wait_names);
	array_free(&locations->stack);
	map_free(&locations->by_place);
	arena_free(&locations->arena);
	free(locations->recent);
	free(locations);
}

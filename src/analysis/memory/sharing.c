#include "analysis/memory/sharing.h"

#include "analysis/memory/sample_data.h"
#include "machine/locations/variables.h"
#include "perfdata/numa.h"

#include <sys/mman.h>

/* A line with less than one in so many of the contended loads is left out. */
enum { SMALLEST_SHARE = 1000 };

uint64_t contention_of(const struct access_counts *counts, enum contention_measure measure)
{
	const uint64_t *of = counts->of;

	if (measure == BY_PEER)
		return of[COUNT_LOCAL_PEER] + of[COUNT_REMOTE_PEER];
	return (measure == BY_REMOTE_HITM ? 0 : of[COUNT_LOCAL_HITM]) +
	       (measure == BY_LOCAL_HITM ? 0 : of[COUNT_REMOTE_HITM]);
}

/* Most lines are never contended, so samples are kept small, and added up once that is known. */
struct access {
	uint32_t line, location, stack;
	int32_t pid, tid, cpu;
	uint64_t ip, physical_address, source, latency;
	const char *comm, *data;
	uint32_t offset;
};

struct line_note {
	uint64_t address, contention;
	const char *object;
	uint32_t kept; /* 1 more than its index among those, or 0 */
};

struct gatherer {
	struct sharing *sharing;
	struct session *session;
	const struct sharing_settings *settings;
	ARRAY(struct access) accesses;
	ARRAY(struct line_note) lines;
	struct map line_by_place, stack_by_side;
	struct interner sides;
	ARRAY(uint32_t) index_of_side; /* in its line */
	struct buffer text;
};

/* Memory that processes share may be at another address in each. */
static uint32_t number_line(struct gatherer *gatherer, const struct resolved_sample *resolved)
{
	const struct machine *machine = gatherer->session->machine;
	const uint64_t address = resolved->sample.address,
		       start = address - address % gatherer->settings->line_size;
	const struct process *owner = owner_of_data(machine, resolved->thread->process, address);
	const struct mapping *mapping = owner ? mappings_find(&owner->data, address) : NULL;
	const bool is_shared = mapping && (mapping->binary->origin.flags & MAP_SHARED);
	const uint32_t space = is_shared ? mapping->binary->id * 2 + 1
			       : owner	 ? (uint32_t)owner->pid * 2 + 2
					 : 0;
	const uint32_t index =
		map_number(&gatherer->line_by_place, start + (is_shared ? mapping->to_offset : 0),
			   space, gatherer->lines.count);

	if (index == gatherer->lines.count)
		array_push(&gatherer->lines,
			   (struct line_note){ start,
					       .object = sample_data_object(machine, resolved) });
	return index;
}

static const char *name_data(struct gatherer *gatherer, const struct resolved_sample *resolved)
{
	const struct machine *machine = gatherer->session->machine;
	const uint64_t address = resolved->sample.address;
	const struct data_access access = sample_data_access(machine, resolved);
	struct buffer *text = &gatherer->text;
	struct arena arena = { 0 };

	text->count = 0;
	buffer_add_text(text,
			variable_at(machine,
				    owner_of_data(machine, resolved->thread->process, address),
				    address, &arena));
	if (access.type && (access.type->members.count || !text->count)) {
		buffer_add_text(text, text->count ? ": " : "");
		data_access_add_field(text, access);
	}
	arena_free(&arena);
	return intern_text(&gatherer->sharing->texts, buffer_text(text));
}

static void take_sample(struct gatherer *gatherer, const struct resolved_sample *resolved)
{
	const struct sample *sample = &resolved->sample;
	const struct sample_extras extras = sample_extras(sample, resolved->stored_as);
	struct access_counts counts =
		access_counts_of(data_source_decode(extras.data_source), sample->address);
	const bool is_placed = sample->address && !counts.of[COUNT_NEITHER];

	if (is_placed) {
		const struct stack stack = gatherer->settings->keeps_stacks
						   ? session_stack(gatherer->session, resolved)
						   : (struct stack){ 0 };
		const struct access access = {
			number_line(gatherer, resolved),
			resolved->location,
			stack.count ? intern(&gatherer->sharing->stacks, stack.locations,
					     stack.count * sizeof *stack.locations)
				    : MAP_ABSENT,
			sample->pid,
			sample->tid,
			sample->cpu,
			sample->ip,
			extras.physical_address,
			extras.data_source,
			extras.costs[0],
			resolved->thread->comm,
			name_data(gatherer, resolved),
			(uint32_t)(sample->address % gatherer->settings->line_size),
		};
		struct line_note *line = &gatherer->lines.items[access.line];

		line->contention += contention_of(&counts, gatherer->settings->measure);
		counts.of[COUNT_UNMAPPED] = text_equals(line->object, "[unknown]");
		array_push(&gatherer->accesses, access);
	}
	access_counts_add(&gatherer->sharing->total, &counts);
}

/* Returns whether it is new. A negative one is not known. */
static bool add_id(struct ordered_ids *ids, int id)
{
	size_t at = 0;

	while (at < ids->count && ids->items[at] < (uint32_t)id)
		at++;
	if (id < 0 || (at < ids->count && ids->items[at] == (uint32_t)id))
		return false;
	array_push(ids, 0);
	memmove(ids->items + at + 1, ids->items + at, (ids->count - 1 - at) * sizeof *ids->items);
	ids->items[at] = (uint32_t)id;
	return true;
}

static void add_home(struct data_home *home, const struct recording *recording, uint64_t address)
{
	if (!address || address == home->latest)
		return;
	home->latest = address;
	home->changes++;
	add_id(&home->nodes, numa_node_of_memory(recording, address));
}

static void add_access(struct gatherer *gatherer, struct cache_line *line,
		       const struct access *access)
{
	const struct sharing_settings *settings = gatherer->settings;
	const struct recording *recording = gatherer->session->recording;
	const struct binary *binary =
		gatherer->session->locations->all.items[access->location].binary;
	const uint32_t key[] = { access->line,
				 access->offset,
				 settings->by_pid ? (uint32_t)access->pid : 0,
				 settings->by_tid ? (uint32_t)access->tid : 0,
				 settings->by_code ? access->location : 0,
				 settings->by_binary && binary ? binary->id + 1 : 0 };
	const uint32_t id = intern(&gatherer->sides, key, sizeof key);
	const struct access_counts counts =
		access_counts_of(data_source_decode(access->source), true);

	if (id == gatherer->index_of_side.count) {
		array_push(&gatherer->index_of_side, (uint32_t)line->sides.count);
		array_push(&line->sides, (struct line_side){ access->offset, access->location,
							     access->pid, access->tid, access->comm,
							     access->ip, .data = access->data });
	}

	struct line_side *side = &line->sides.items[gatherer->index_of_side.items[id]];
	const enum side_latency kind =
		counts.of[COUNT_REMOTE_HITM] + counts.of[COUNT_REMOTE_PEER] ? LATENCY_REMOTE
		: counts.of[COUNT_LOCAL_HITM] + counts.of[COUNT_LOCAL_PEER] ? LATENCY_LOCAL
									    : LATENCY_OTHER;

	access_counts_add(&line->counts, &counts);
	access_counts_add(&side->counts, &counts);
	side->latencies[kind].sum += counts.of[COUNT_LOADS] * access->latency;
	side->latencies[kind].count += counts.of[COUNT_LOADS];
	add_home(&line->home, recording, access->physical_address);
	add_home(&side->home, recording, access->physical_address);
	if (access->cpu <= UINT16_MAX && add_id(&side->cpus, access->cpu))
		add_id(&side->nodes, numa_node_of_cpu(recording, (uint32_t)access->cpu));
	if (access->stack == MAP_ABSENT)
		return;

	const uint32_t index =
		map_number(&gatherer->stack_by_side, id, access->stack, side->stacks.count);

	if (index == side->stacks.count)
		array_push(&side->stacks, (struct side_stack){ .stack = access->stack });
	side->stacks.items[index].samples++;
}

static int compare_stacks(const void *left, const void *right)
{
	const struct side_stack *a = left, *b = right;

	return a->samples != b->samples ? COMPARE(b->samples, a->samples)
					: COMPARE(a->stack, b->stack);
}

static int compare_sides(const void *left, const void *right)
{
	const struct line_side *a = left, *b = right;

	if (a->offset != b->offset)
		return COMPARE(a->offset, b->offset);
	return a->ip != b->ip ? COMPARE(a->ip, b->ip) : COMPARE(a->tid, b->tid);
}

static int compare_lines(const void *left, const void *right, void *measure)
{
	const struct cache_line *a = left, *b = right;
	const enum contention_measure by = *(const enum contention_measure *)measure;
	const int order = COMPARE(contention_of(&b->counts, by), contention_of(&a->counts, by));

	return order ? order : COMPARE(a->address, b->address);
}

static void add_up(struct gatherer *gatherer)
{
	struct sharing *sharing = gatherer->sharing;
	enum contention_measure measure = gatherer->settings->measure;
	const uint64_t total = contention_of(&sharing->total, measure);

	array_for_each (line, &gatherer->lines)
		if (gatherer->settings->keeps_all_lines ||
		    (line->contention &&
		     line->contention >= (total + SMALLEST_SHARE - 1) / SMALLEST_SHARE)) {
			array_push(&sharing->lines,
				   (struct cache_line){ line->address, .object = line->object });
			line->kept = (uint32_t)sharing->lines.count;
		}
	array_for_each (access, &gatherer->accesses)
		if (gatherer->lines.items[access->line].kept)
			add_access(
				gatherer,
				&sharing->lines.items[gatherer->lines.items[access->line].kept - 1],
				access);
	array_for_each (line, &sharing->lines) {
		array_sort(&line->sides, compare_sides);
		array_for_each (side, &line->sides)
			array_sort(&side->stacks, compare_stacks);
	}
	qsort_r(array_reserve(&sharing->lines, 1), sharing->lines.count, sizeof(struct cache_line),
		compare_lines, &measure);
}

bool sharing_read(struct sharing *sharing, struct session *session,
		  const struct sharing_settings *settings, struct error *error)
{
	struct gatherer gatherer = { sharing, session, .settings = settings };
	struct resolved_sample resolved;
	enum read_result result;

	while ((result = session_next(session, &resolved, error)) == READ_ONE)
		take_sample(&gatherer, &resolved);
	add_up(&gatherer);
	array_free(&gatherer.accesses);
	array_free(&gatherer.lines);
	array_free(&gatherer.index_of_side);
	array_free(&gatherer.text);
	map_free(&gatherer.line_by_place);
	map_free(&gatherer.stack_by_side);
	interner_free(&gatherer.sides);
	return result == READ_END;
}

void sharing_free(struct sharing *sharing)
{
	array_for_each (line, &sharing->lines) {
		array_for_each (side, &line->sides) {
			array_free(&side->home.nodes);
			array_free(&side->cpus);
			array_free(&side->nodes);
			array_free(&side->stacks);
		}
		array_free(&line->home.nodes);
		array_free(&line->sides);
	}
	array_free(&sharing->lines);
	interner_free(&sharing->stacks);
	interner_free(&sharing->texts);
}

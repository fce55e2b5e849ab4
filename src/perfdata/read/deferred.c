#include "perfdata/read/deferred.h"

/* Samples always have a thread id if the event asks for one, but other records may lack it. */
static uint32_t comparable_tid(const struct event *event, int32_t tid)
{
	bool both_have_it =
		event->attr.sample_id_all && (event->attr.sample_type & PERF_SAMPLE_TID);

	return both_have_it ? (uint32_t)tid : 0;
}

static uint32_t tid_of(const struct record *record)
{
	struct record_origin origin;

	record_decode_origin(record, &origin);
	return comparable_tid(record->event, origin.tid);
}

static struct deferred_chain *find(const struct deferred_chains *chains, uint64_t cookie,
				   uint32_t tid)
{
	uint32_t index = map_get(&chains->index_by_cookie, cookie, tid);

	return index == MAP_ABSENT || chains->all.items[index].is_dropped
		       ? NULL
		       : &chains->all.items[index];
}

static void keep(struct deferred_chains *chains, struct deferred_chain chain)
{
	*map_slot(&chains->index_by_cookie, chain.cookie, chain.tid) = (uint32_t)chains->all.count;
	array_push(&chains->all, chain);
}

bool deferred_chains_add(struct deferred_chains *chains, const struct record *record)
{
	struct cursor body = record->body;
	struct deferred_chain chain = { .cookie = cursor_u64(&body), .tid = tid_of(record) };
	struct cursor entries = cursor_split(&body, cursor_u64(&body), sizeof(uint64_t));

	if (!body.overrun && !find(chains, chain.cookie, chain.tid)) {
		buffer_add(&chain.entries, entries.at, entries.left);
		chains->memory += entries.left;
		keep(chains, chain);
	}
	return !body.overrun;
}

static void forget_the_dropped(struct deferred_chains *chains)
{
	size_t count = chains->all.count;

	map_free(&chains->index_by_cookie);
	chains->all.count = chains->dropped = 0;
	for (size_t i = 0; i < count; i++)
		if (!chains->all.items[i].is_dropped)
			keep(chains, chains->all.items[i]);
}

void deferred_chains_drop(struct deferred_chains *chains, const struct record *record)
{
	struct cursor body = record->body;
	struct deferred_chain *chain = find(chains, cursor_u64(&body), tid_of(record));

	if (!chain)
		return;
	chains->memory -= chain->entries.count;
	array_free(&chain->entries);
	chain->is_dropped = true;
	if (++chains->dropped > chains->all.count / 2)
		forget_the_dropped(chains);
}

bool deferred_chains_join(struct deferred_chains *chains, struct sample *sample)
{
	struct cursor own = sample->chain;
	struct cursor before = cursor_split(&own, 1, own.left - 2 * sizeof(uint64_t));
	uint64_t cookie = load_u64(own.at + sizeof(uint64_t), own.swapped);
	const struct deferred_chain *chain =
		find(chains, cookie, comparable_tid(sample->event, sample->tid));
	struct buffer *joined = &chains->joined;

	if (!chain)
		return false;
	joined->count = 0;
	buffer_add(joined, before.at, before.left);
	buffer_add_u64(joined,
		       own.swapped ? __builtin_bswap64(PERF_CONTEXT_USER) : PERF_CONTEXT_USER);
	buffer_add(joined, chain->entries.items, chain->entries.count);
	/* Those who take a chain rely on its fitting in a record. */
	sample->user_chain_is_lost = joined->count > RECORD_MAX_SIZE;
	sample->chain =
		cursor_over(joined->items, size_min(joined->count, RECORD_MAX_SIZE), own.swapped);
	return true;
}

void deferred_chains_free(struct deferred_chains *chains)
{
	array_for_each (chain, &chains->all)
		array_free(&chain->entries);
	array_free(&chains->all);
	array_free(&chains->joined);
	map_free(&chains->index_by_cookie);
}

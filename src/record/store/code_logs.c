#include "record/store/code_logs.h"

#include "base/clock.h"
#include "machine/state/generated_code.h"
#include "perfdata/code_names.h"
#include "record/store/perf_map_tail.h"

enum { BLOCK_BITS = 8, MOST_BLOCKS = 1 << 12, NOTED_BITS = 9 };

/* Its name is empty while it is not known which of two functions is there. */
struct logged_function {
	uint64_t since, start, size;
	const char *name;
};

/* A mapping's `to_offset` here is a function's index. */
struct code_log {
	int32_t pid;
	uint32_t users; /* its process, and its children */
	uint64_t started, read_at;
	struct binary *memory; /* any of its generated code, which mappings need */
	bool has_tail, is_sampled;
	struct perf_map_tail tail;
	size_t jitdump_functions;

	struct arena names;
	ARRAY(struct logged_function) functions; /* in the order in which they came */
	size_t applied;
	struct mappings latest, current; /* after all of them, and after those applied */
	struct map stored; /* by index, and whether it is the parent's */
	struct map hit_by_block; /* the millisecond by which it was last hit, since `started` */
	uint64_t noted[1 << NOTED_BITS]; /* addresses that need nothing more for now */

	struct code_log *parent; /* may be NULL */
	struct mappings inherited;
};

static struct code_log *log_of(const struct code_logs *logs, int32_t pid)
{
	uint32_t index = map_get(&logs->by_pid, (uint32_t)pid, 0);

	return index == MAP_ABSENT ? NULL : logs->all.items[index];
}

static uint64_t later(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static uint64_t from_realtime(const struct code_logs *logs, uint64_t time)
{
	return later(time, logs->to_realtime) - logs->to_realtime;
}

static uint32_t millisecond_of(const struct code_log *log, uint64_t time)
{
	return (uint32_t)((later(time, log->started) - log->started) / NS_PER_MS);
}

static void store(struct code_logs *logs, struct code_log *log, const struct code_log *owner,
		  uint64_t index, bool is_late)
{
	const struct logged_function *function = &owner->functions.items[index];
	uint32_t *was_stored = map_slot(&log->stored, index, owner != log);
	const struct code_name name = { later(function->since, log->started), function->start,
					function->size, log->pid, function->name };

	if (*was_stored == MAP_ABSENT)
		code_name_encode(logs->recording, logs->out, &name, is_late);
	*was_stored = true;
}

/* It may say yes for a neighbour's samples, or for some just before that time. */
static bool was_hit_since(const struct code_log *log, const struct logged_function *function,
			  uint64_t time)
{
	uint64_t first = function->start >> BLOCK_BITS;
	uint64_t last = (function->start + function->size - 1) >> BLOCK_BITS;

	for (uint64_t block = first; log->hit_by_block.count && block <= last; block++) {
		uint32_t hit = map_get(&log->hit_by_block, block, 0);

		if (block - first == MOST_BLOCKS ||
		    (hit != MAP_ABSENT && hit >= millisecond_of(log, time)))
			return true;
	}
	return false;
}

static struct mapping mapping_of(const struct code_log *log, size_t index)
{
	const struct logged_function *function = &log->functions.items[index];

	return (struct mapping){ function->start, function->start + function->size, index,
				 log->memory };
}

static void apply_until(struct code_logs *logs, struct code_log *log, uint64_t time)
{
	size_t first = log->applied;

	for (; log->applied < log->functions.count; log->applied++) {
		const struct logged_function *function = &log->functions.items[log->applied];

		if (function->since > time)
			break;
		mappings_replace_whole(&log->current, mapping_of(log, log->applied));
		if (logs->stores_all || was_hit_since(log, function, function->since))
			store(logs, log, log, log->applied, true);
	}
	if (log->applied > first)
		memset(log->noted, 0, sizeof log->noted);
}

static void add_function(struct code_log *log, uint64_t since, const struct symbol *symbol,
			 const char *name)
{
	array_push(&log->functions,
		   (struct logged_function){ since, symbol->start, symbol->end - symbol->start,
					     arena_copy_string(&log->names, name) });
}

static void read_jitdump(const struct code_logs *logs, struct code_log *log,
			 struct jit_tables *jitdump)
{
	struct buffer name = { 0 };

	for (const struct jit_function *function;
	     (function = jit_tables_function(jitdump, log->jitdump_functions));
	     log->jitdump_functions++) {
		const struct symbol place = { .start = function->address,
					      .end = function->address + function->size };

		add_function(log,
			     function->time ? function->time + logs->from_monotonic : log->read_at,
			     &place, jit_tables_read_name(jitdump, function, &name));
	}
	array_free(&name);
}

static bool repeats(const struct code_log *log, const struct mapping *old,
		    const struct symbol *line)
{
	return old->start == line->start && old->end == line->end &&
	       text_equals(log->functions.items[old->to_offset].name, line->name);
}

/* A line for addresses that no other has had holds from the start, since a JVM writes its map only
 * when asked. One that replaces another came between the last reading and the file's last change,
 * and in that time neither name can be trusted. */
static void take_lines(struct code_logs *logs, struct code_log *log,
		       const struct perf_map_news *news)
{
	const struct symbol *last = array_last(&news->lines.symbols);
	uint64_t seen = from_realtime(logs, clock_ns(CLOCK_REALTIME));
	uint64_t changed = from_realtime(logs, news->changed_at);
	ARRAY(const struct symbol *) replacing = { 0 };
	struct timespec tick;

	array_for_each (line, &news->lines.symbols) {
		const struct mapping *old =
			mappings_overlapping(&log->latest, line->start, line->end);

		if (old && old->to_offset < log->functions.count && repeats(log, old, line))
			continue;
		if (old)
			array_push(&replacing, line);
		else
			add_function(log, 0, line, line->name);
		mappings_replace_whole(
			&log->latest, (struct mapping){ line->start, line->end,
							old ? UINT64_MAX : log->functions.count - 1,
							log->memory });
	}
	array_for_each (line, &replacing) {
		bool has_own_time = *line == last && news->ends_file && changed < seen;

		add_function(log, later(has_own_time ? changed : 0, log->read_at), *line, "");
		if (was_hit_since(log, array_last(&log->functions), 0))
			logs->replaced_at = logs->now;
	}
	/* A file's time is that of the last tick, which can itself be late. */
	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	changed = later(changed + 2 * ns_of_timespec(tick), log->read_at);
	array_for_each (line, &replacing) {
		add_function(log, changed < seen ? changed : seen, *line, (*line)->name);
		mappings_replace_whole(&log->latest, mapping_of(log, log->functions.count - 1));
	}
	array_free(&replacing);
}

static void start_tail(struct code_log *log)
{
	if (!log->has_tail)
		perf_map_tail_start(&log->tail, log->pid);
	log->has_tail = true;
}

static void read_perf_map(struct code_logs *logs, struct code_log *log)
{
	start_tail(log);

	struct perf_map_news news = perf_map_tail_read(&log->tail);
	/* Or a reader would turn to that file for names. */
	const struct code_name nothing = { log->started, 0, UINT64_MAX, log->pid, "" };

	if (news.is_strangers && !log->functions.count)
		code_name_encode(logs->recording, logs->out, &nothing, false);
	if (news.lines.symbols.count)
		take_lines(logs, log, &news);
	symbol_table_free(&news.lines);
}

static void read_more(struct code_logs *logs, struct code_log *log)
{
	struct process *process = machine_find_process(logs->machine, log->pid);
	struct jit_tables *jitdump = process ? generated_code_jitdump(process) : NULL;
	uint64_t now = from_realtime(logs, clock_ns(CLOCK_REALTIME));

	if (jitdump)
		read_jitdump(logs, log, jitdump);
	else if (!log->jitdump_functions)
		read_perf_map(logs, log);
	log->read_at = now;
	memset(log->noted, 0, sizeof log->noted);
}

static void release(struct code_log *log)
{
	if (!log || --log->users)
		return;
	release(log->parent);
	if (log->has_tail)
		perf_map_tail_end(&log->tail);
	mappings_clear(&log->latest);
	mappings_clear(&log->current);
	mappings_clear(&log->inherited);
	log->memory->users--;
	arena_free(&log->names);
	array_free(&log->functions);
	map_free(&log->stored);
	map_free(&log->hit_by_block);
	free(log);
}

static void index_logs(struct code_logs *logs)
{
	map_free(&logs->by_pid);
	for (uint32_t i = 0; i < logs->all.count; i++)
		*map_slot(&logs->by_pid, (uint32_t)logs->all.items[i]->pid, 0) = i;
}

void code_logs_end(struct code_logs *logs, int32_t pid)
{
	struct code_log *log = log_of(logs, pid);

	if (!log)
		return;
	if (log->is_sampled) {
		read_more(logs, log);
		apply_until(logs, log, UINT64_MAX);
	}
	logs->all.items[map_get(&logs->by_pid, (uint32_t)pid, 0)] = *array_last(&logs->all);
	logs->all.count--;
	index_logs(logs);
	release(log);
}

/* A runtime whose frames are read seldom has a map, and looking for one takes long. A line that is
 * found late still holds from the start. */
static bool needs_watching(const struct code_logs *logs, const struct code_log *log)
{
	const struct process *process = machine_find_process(logs->machine, log->pid);

	return log->functions.count || !process || !runtimes_use_native_stack(&process->runtimes);
}

bool code_logs_need_watching(const struct code_logs *logs)
{
	array_for_each (log, &logs->all)
		if (needs_watching(logs, *log))
			return true;
	return false;
}

static bool is_due(const struct code_logs *logs, const struct code_log *log)
{
	return needs_watching(logs, log) || logs->is_ending ||
	       logs->now >= log->read_at + NS_PER_SECOND;
}

void code_logs_catch_up(struct code_logs *logs, uint64_t now, uint64_t to_realtime)
{
	uint64_t stored_until = logs->now;

	logs->now = now;
	logs->to_realtime = to_realtime;
	if (logs->recording->events.items[0]->attr.clockid != CLOCK_MONOTONIC)
		logs->from_monotonic = now - clock_ns(CLOCK_MONOTONIC);
	for (size_t i = logs->all.count; i--;) {
		struct code_log *log = logs->all.items[i];

		if (!machine_find_process(logs->machine, log->pid)) {
			code_logs_end(logs, log->pid);
		} else if (log->is_sampled && is_due(logs, log)) {
			read_more(logs, log);
			apply_until(logs, log, stored_until);
		}
	}
}

static struct code_log *add_log(struct code_logs *logs, int32_t pid, struct binary *memory,
				uint64_t time)
{
	struct code_log *log = allocate_zeroed(1, sizeof *log);

	log->pid = pid;
	log->users = 1;
	log->started = log->read_at = time;
	log->memory = memory;
	memory->users++;
	*map_slot(&logs->by_pid, (uint32_t)pid, 0) = (uint32_t)logs->all.count;
	array_push(&logs->all, log);
	return log;
}

void code_logs_start(struct code_logs *logs, struct process *process, struct binary *memory,
		     uint64_t time)
{
	struct code_log *log = log_of(logs, process->pid);

	start_tail(log ? log : add_log(logs, process->pid, memory, time));
	if (memory->kind == BINARY_JITDUMP)
		generated_code_jitdump(process); /* opens it, while the process is there */
}

/* A child runs what its parent had generated by then. */
void code_logs_fork(struct code_logs *logs, int32_t parent_pid, int32_t child, uint64_t time)
{
	struct code_log *parent = log_of(logs, parent_pid);

	if (!parent)
		return;

	struct code_log *log = add_log(logs, child, parent->memory, time);

	if (!parent->is_sampled)
		read_more(logs, parent);
	apply_until(logs, parent, time);

	bool has_own = parent->current.root || !parent->parent;

	log->parent = has_own ? parent : parent->parent;
	log->parent->users++;
	mappings_copy(&log->inherited, has_own ? &parent->current : &parent->inherited);
}

static void note_frame(struct code_logs *logs, struct code_log *log, uint64_t address)
{
	const struct mapping *own = mappings_find(&log->current, address);
	const struct mapping *function = own ? own : mappings_find(&log->inherited, address);

	*map_slot(&log->hit_by_block, address >> BLOCK_BITS, 0) =
		millisecond_of(log, logs->now) + 1;
	if (function)
		store(logs, log, own ? log : log->parent, function->to_offset, false);
}

void code_logs_note_frames(struct code_logs *logs, const struct process *process, uint64_t time,
			   const uint64_t *addresses, size_t count)
{
	struct code_log *log = logs->all.count ? log_of(logs, process->pid) : NULL;

	if (!log)
		return;
	if (logs->stores_all && !log->is_sampled)
		read_more(logs, log);
	log->is_sampled |= logs->stores_all;
	apply_until(logs, log, time);
	for (const uint64_t *address = addresses; address < addresses + count; address++) {
		uint64_t *noted = &log->noted[hash_mix(*address) >> (64 - NOTED_BITS)];

		if (*noted == *address)
			continue;
		*noted = *address;

		const struct mapping *mapping = mappings_find(&process->mappings, *address);

		if (!mapping || !binary_is_a_runtimes(mapping->binary))
			continue;
		if (!log->is_sampled) {
			log->is_sampled = true;
			read_more(logs, log);
			apply_until(logs, log, time);
		}
		note_frame(logs, log, *address);
	}
}

void code_logs_restart(struct code_logs *logs)
{
	array_for_each (entry, &logs->all) {
		struct code_log *log = *entry;

		map_free(&log->stored);
		memset(log->noted, 0, sizeof log->noted);
		for (size_t i = 0; logs->stores_all && i < log->applied; i++)
			store(logs, log, log, i, false);
	}
}

void code_logs_free(struct code_logs *logs)
{
	array_for_each (log, &logs->all)
		release(*log);
	array_free(&logs->all);
	map_free(&logs->by_pid);
}

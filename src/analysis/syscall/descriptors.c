#include "analysis/syscall/descriptors.h"

#include "base/text.h"

/* These bound the work for one call and for one fork. Other descriptors have no paths. */
enum { MOST_KNOWN = 16384, MOST_INHERITED = 256 };

struct descriptor_table {
	ARRAY(struct descriptor) sorted;
	bool is_given_up;
	bool has_moved_on; /* in ways that its entries do not show, so a look at /proc may be old */
};

static struct descriptor_table *table_of(struct descriptors *descriptors, int32_t pid)
{
	uint32_t index =
		map_number(&descriptors->table_by_pid, (uint32_t)pid, 0, descriptors->tables.count);

	if (index == descriptors->tables.count)
		array_push(&descriptors->tables, (struct descriptor_table){ 0 });
	return &descriptors->tables.items[index];
}

/* The index of the first that is not below `fd`. */
static size_t place_of(const struct descriptor_table *table, int64_t fd)
{
	size_t low = 0, high = table->sorted.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->sorted.items[middle].fd < fd)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct descriptor *find(const struct descriptor_table *table, int32_t fd)
{
	size_t at = place_of(table, fd);

	return at < table->sorted.count && table->sorted.items[at].fd == fd
		       ? &table->sorted.items[at]
		       : NULL;
}

static void put(struct descriptor_table *table, struct descriptor descriptor, const char *path)
{
	struct descriptor *entry = find(table, descriptor.fd);

	if (!entry && table->sorted.count == MOST_KNOWN)
		return;
	descriptor.path = path ? copy_string(path) : NULL; /* first, as it may be the old one */
	if (entry) {
		free(entry->path);
	} else {
		size_t at = place_of(table, descriptor.fd), following = table->sorted.count - at;

		(void)array_extend(&table->sorted, 1);
		entry = &table->sorted.items[at];
		memmove(entry + 1, entry, following * sizeof *entry);
	}
	*entry = descriptor;
}

static void forget(struct descriptor *entry)
{
	free(entry->path);
	entry->path = NULL;
}

static void empty(struct descriptor_table *table)
{
	array_for_each (entry, &table->sorted)
		forget(entry);
	array_free(&table->sorted);
	table->has_moved_on = true;
}

/* The files were looked at while the trace ran. What a call has said of one by then goes first. */
void descriptors_advance(struct descriptors *descriptors, uint64_t time)
{
	const struct recording *recording = descriptors->recording;

	descriptors->now = time;
	for (; descriptors->open_files_applied < recording->open_files.count;
	     descriptors->open_files_applied++) {
		const struct open_file *file =
			&recording->open_files.items[descriptors->open_files_applied];

		if (file->time > time)
			return;

		struct descriptor_table *table = table_of(descriptors, file->pid);

		table->is_given_up |= file->fd == FD_SHARED_WITH_UNTRACED ||
				      text_equals(file->path, "anon_inode:[io_uring]");
		if (!table->has_moved_on && !find(table, file->fd))
			put(table,
			    (struct descriptor){ file->fd, file->closes_on_exec, .since = 0 },
			    file->path);
	}
}

static void inherit(struct descriptors *descriptors, int32_t parent_pid, int32_t pid)
{
	table_of(descriptors, parent_pid); /* so that neither moves */

	struct descriptor_table *child = table_of(descriptors, pid);
	const struct descriptor_table *parent = table_of(descriptors, parent_pid);

	empty(child);
	child->is_given_up = parent->is_given_up;
	for (size_t i = 0; i < size_min(parent->sorted.count, MOST_INHERITED); i++)
		put(child, parent->sorted.items[i], parent->sorted.items[i].path);
}

static void follow_exec(struct descriptor_table *table)
{
	array_for_each (entry, &table->sorted)
		if (entry->closes_on_exec)
			forget(entry);
	table->has_moved_on = true;
}

void descriptors_add_record(struct descriptors *descriptors, const struct record *record)
{
	struct task_record task;
	struct comm_record comm;

	descriptors_advance(descriptors, record->time);
	if (record->type == PERF_RECORD_COMM && record_decode_comm(record, &comm) && comm.is_exec)
		follow_exec(table_of(descriptors, comm.pid));
	if ((record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT) ||
	    !record_decode_task(record, &task) || task.pid != task.tid)
		return;
	if (record->type == PERF_RECORD_FORK)
		inherit(descriptors, task.parent_pid, task.pid);
	else
		empty(table_of(descriptors, task.pid));
}

const char *descriptors_path(const struct descriptors *descriptors, int32_t pid, int32_t fd)
{
	uint32_t index = map_get(&descriptors->table_by_pid, (uint32_t)pid, 0);
	const struct descriptor_table *table =
		index == MAP_ABSENT ? NULL : &descriptors->tables.items[index];
	const struct descriptor *entry = table && !table->is_given_up ? find(table, fd) : NULL;

	/* Processes outside the recorder's namespace share an id. */
	if (!entry || pid <= 0 ||
	    gaps_touch(descriptors->gaps, (struct time_span){ entry->since, descriptors->now }))
		return NULL;
	return entry->path;
}

void descriptors_set(struct descriptors *descriptors, int32_t pid, int32_t fd, const char *path,
		     bool closes_on_exec)
{
	put(table_of(descriptors, pid),
	    (struct descriptor){ fd, closes_on_exec, .since = descriptors->now }, path);
}

void descriptors_close(struct descriptors *descriptors, int32_t pid, uint32_t first, uint32_t last)
{
	struct descriptor_table *table = table_of(descriptors, pid);

	for (size_t i = place_of(table, first);
	     i < table->sorted.count && (uint32_t)table->sorted.items[i].fd <= last; i++)
		forget(&table->sorted.items[i]);
	table->has_moved_on = true;
}

void descriptors_mark(struct descriptors *descriptors, int32_t pid, uint32_t first, uint32_t last,
		      bool closes_on_exec)
{
	struct descriptor_table *table = table_of(descriptors, pid);

	for (size_t i = place_of(table, first);
	     i < table->sorted.count && (uint32_t)table->sorted.items[i].fd <= last; i++)
		table->sorted.items[i].closes_on_exec = closes_on_exec;
}

void descriptors_give_up(struct descriptors *descriptors, int32_t pid)
{
	table_of(descriptors, pid)->is_given_up = true;
}

void descriptors_free(struct descriptors *descriptors)
{
	array_for_each (table, &descriptors->tables)
		empty(table);
	array_free(&descriptors->tables);
	map_free(&descriptors->table_by_pid);
}

#include "views/header/task_list.h"

#include <inttypes.h>

enum { DEEPEST_INDENT = 100 };

struct task_node {
	const struct thread *thread;
	size_t first_child, next_sibling; /* 0 for none */
};

static void print_mappings(FILE *out, const struct mappings *mappings, int indent)
{
	for (const struct mapping *mapping = mappings_overlapping(mappings, 0, UINT64_MAX); mapping;
	     mapping = mappings_overlapping(mappings, mapping->end, UINT64_MAX)) {
		const struct binary *binary = mapping->binary;

		fprintf(out, "%*s  %" PRIx64 "-%" PRIx64 " r-xp %08" PRIx64 " %s %s\n", indent, "",
			mapping->start, mapping->end, mapping->start + mapping->to_offset,
			binary->build_id.size ? build_id_text(&binary->build_id).hex : "0",
			binary->long_name);
	}
}

/* The first node is the parent of all that have none. A parent is an earlier thread, so there are
 * no circles. */
static struct task_node *make_tree(const struct machine *machine)
{
	size_t count = machine->threads.count;
	struct task_node *nodes = allocate_zeroed(count + 1, sizeof *nodes);
	size_t *parents = allocate_zeroed(count + 1, sizeof *parents);
	struct map latest = { 0 };

	for (size_t i = 1; i <= count; i++) {
		const struct thread *thread = nodes[i].thread = machine->threads.items[i - 1];
		uint32_t parent = thread->parent_tid
					  ? map_get(&latest, (uint32_t)thread->parent_tid, 0)
					  : MAP_ABSENT;

		parents[i] = parent == MAP_ABSENT ? 0 : parent;
		*map_slot(&latest, (uint32_t)thread->tid, 0) = (uint32_t)i;
	}
	for (size_t i = count; i; i--) {
		nodes[i].next_sibling = nodes[parents[i]].first_child;
		nodes[parents[i]].first_child = i;
	}
	free(parents);
	map_free(&latest);
	return nodes;
}

bool task_list_print(FILE *out, struct session *session, bool with_mappings, struct error *error)
{
	struct resolved_sample resolved;
	enum read_result result;
	ARRAY(size_t) path = { 0 }; /* the next node at each depth */

	while ((result = session_next(session, &resolved, error)) == READ_ONE)
		;
	if (result != READ_END)
		return false;

	struct task_node *nodes = make_tree(session->machine);

	fputs("#      pid      tid     ppid  comm\n", out);
	for (array_push(&path, nodes->first_child); path.count;) {
		const struct task_node *node = &nodes[*array_last(&path)];
		const struct thread *thread = node->thread;
		int depth = (int)size_min(path.count, DEEPEST_INDENT);

		if (!thread) {
			path.count--;
			continue;
		}

		int width = fprintf(out, "  %8d %8d %8d |%*s", thread->pid, thread->tid,
				    thread->parent_tid ? thread->parent_tid : -1,
				    thread->tid ? depth : 0, "");

		fprintf(out, "%s\n", thread->comm);
		if (with_mappings && thread->pid == thread->tid)
			print_mappings(out, &thread->process->mappings, width);
		*array_last(&path) = node->next_sibling;
		array_push(&path, node->first_child);
	}
	array_free(&path);
	free(nodes);
	return true;
}

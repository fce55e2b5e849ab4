/* The binaries that a recording's samples need. */
#include "session/session.h"

static void locate_stack_and_branches(struct session *session,
				      const struct resolved_sample *resolved)
{
	const struct process *process = resolved->thread->process;

	session_stack(session, resolved);
	for (struct cursor branches = resolved->sample.branches; branches.left;) {
		struct branch branch = branch_next(&branches);

		locations_of_branch(session->locations, process, branch.from, NOT_A_BRANCH);
		locations_of_branch(session->locations, process, branch.to, NOT_A_BRANCH);
	}
}

bool *session_find_binaries(struct session *session, bool whole_stacks, struct error *error)
{
	struct resolved_sample resolved;
	enum read_result result;

	while ((result = session_next(session, &resolved, error)) == READ_ONE)
		if (whole_stacks)
			locate_stack_and_branches(session, &resolved);
	if (result != READ_END)
		return NULL;

	bool *is_found = locations_binaries_hit(session->locations);

	array_for_each (binary, &session->catalog->binaries) {
		is_found[(*binary)->id] |= whole_stacks && (*binary)->image;
		/* Any of them may be needed to decode a trace. */
		is_found[(*binary)->id] |= session->recording->auxtrace.type != AUXTRACE_NONE;
		/* The recording has the names, and there is seldom a perf map as well. */
		if ((*binary)->kind == BINARY_GENERATED && session->recording->places.count)
			is_found[(*binary)->id] = false;
	}
	return is_found;
}

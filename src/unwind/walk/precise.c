#include "unwind/walk/precise.h"

#include "base/memory.h"

/* How many calls or returns can lie between an event and its interrupt. */
enum { MOST_SKID = 8 };

/* The innermost frame of `later` that is in that function, or its count. */
static size_t find_function(const struct address_space *space, const struct chain *later,
			    uint64_t function)
{
	for (size_t i = 0; function && i < size_min(later->count, MOST_SKID); i++)
		if (space->function_start(space->context, later->addresses[i]) == function)
			return i;
	return later->count;
}

/* The slot of a function that has returned may have been used again. Without the event's own sp,
 * the word need not even be from that slot. */
static bool is_called_from(const struct address_space *space, uint64_t function, uint64_t caller,
			   bool has_own_sp)
{
	uint64_t target = space->call_target(space->context, caller + 1);

	return target ? target == function
		      : has_own_sp && space->follows_call(space->context, caller + 1);
}

void precise_reconcile(const struct address_space *space, struct chain *precise,
		       const struct chain *later, bool has_own_sp, size_t limit)
{
	for (size_t count = 1; count <= precise->count; count++) {
		uint64_t function =
			space->function_start(space->context, precise->addresses[count - 1]);
		size_t shared = find_function(space, later, function);

		if (shared < later->count) {
			size_t outer = later->count - shared - 1;

			precise->count = size_min(count + outer, limit);
			precise->stop = count + outer > limit ? STOP_DEPTH_LIMIT : later->stop;
			memcpy(precise->addresses + count, later->addresses + shared + 1,
			       (precise->count - count) * sizeof *precise->addresses);
			return;
		}
		if (count == precise->count || count == MOST_SKID ||
		    !is_called_from(space, function, precise->addresses[count], has_own_sp)) {
			precise->count = count;
			precise->stop = STOP_SKID;
		}
	}
}

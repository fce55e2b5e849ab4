#include "base/groups.h"

#include "base/memory.h"

#include <stdlib.h>

struct groups groups_of(const uint32_t *keys, size_t count, size_t key_count)
{
	/* Filling a group moves its start to its end, so all are kept one place on until then. */
	uint32_t *starts = allocate_zeroed(key_count + 2, sizeof *starts);

	for (size_t i = 0; i < count; i++)
		if (keys[i] < key_count)
			starts[keys[i] + 2]++;
	for (size_t key = 0; key < key_count; key++)
		starts[key + 2] += starts[key + 1];

	uint32_t *members = allocate_zeroed(starts[key_count + 1], sizeof *members);

	for (size_t i = 0; i < count; i++)
		if (keys[i] < key_count)
			members[starts[keys[i] + 1]++] = (uint32_t)i;
	return (struct groups){ members, starts };
}

void groups_free(struct groups *groups)
{
	free(groups->members);
	free(groups->starts);
	*groups = (struct groups){ 0 };
}

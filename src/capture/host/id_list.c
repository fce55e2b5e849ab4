#include "capture/host/id_list.h"

#include "base/array.h"
#include "base/text.h"

enum { HIGHEST_CPU = 1 << 16 };

bool id_list_add_cpus(struct id_list *cpus, char *list)
{
	for (char *item; (item = text_next_item(&list, ","));) {
		uint64_t first, last;

		if (!text_to_range(item, &first, &last) || last > HIGHEST_CPU)
			return false;
		while (first <= last)
			array_push(cpus, (int)first++);
	}
	return true;
}

bool id_list_has(const struct id_list *ids, int id)
{
	array_for_each (each, ids)
		if (*each == id)
			return true;
	return false;
}

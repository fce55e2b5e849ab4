/* Numbers of CPUs, processes or threads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct id_list {
	int *items;
	size_t count, capacity;
};

/* Appends a list such as 0,2-4, and modifies it. NULL is an empty one. */
bool id_list_add_cpus(struct id_list *cpus, char *list);

bool id_list_has(const struct id_list *ids, int id);

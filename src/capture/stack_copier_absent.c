/* Takes the place of stack_copier.c in a build without BPF. */
#include "capture/stack_copier.h"

#include <stdlib.h>

struct stack_copier *stack_copier_new(int cpu_limit, uint32_t most_bytes, struct error *error)
{
	(void)cpu_limit;
	(void)most_bytes;
	error_set(error,
		  "this plumb was built without it; the packages libbpf-dev and clang enable it");
	return NULL;
}

int stack_copier_open_outlet(struct stack_copier *copier, int cpu)
{
	(void)copier;
	(void)cpu;
	return -1;
}

bool stack_copier_attach(struct stack_copier *copier, int event_fd)
{
	(void)copier;
	(void)event_fd;
	return false;
}

void stack_copier_free(struct stack_copier *copier)
{
	free(copier);
}

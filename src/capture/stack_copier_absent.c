/* Takes the place of stack_copier.c in a build without BPF. */
#include "capture/stack_copier.h"

#include <stdlib.h>

struct stack_copier *stack_copier_new(const struct stack_copier_settings *settings,
				      struct error *error)
{
	(void)settings;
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

void stack_copier_mark(const struct stack_copier *copier, struct perf_event_attr *attr)
{
	(void)copier;
	(void)attr;
}

bool stack_copier_attach(struct stack_copier *copier, int event_fd, enum event_kind kind)
{
	(void)kind;
	(void)copier;
	(void)event_fd;
	return false;
}

void stack_copier_free(struct stack_copier *copier)
{
	free(copier);
}

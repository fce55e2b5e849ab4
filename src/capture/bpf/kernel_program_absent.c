/* Takes the place of kernel_program.c in a build without BPF. */
#include "capture/bpf/kernel_program.h"

#include <stdlib.h>

struct kernel_program *kernel_program_load(const struct kernel_program_settings *settings,
					   struct error *error)
{
	(void)settings;
	error_set(error,
		  "this plumb was built without it; the packages libbpf-dev and clang enable it");
	return NULL;
}

void *kernel_program_share(struct kernel_program *program, const char *map_name)
{
	(void)program;
	(void)map_name;
	return NULL;
}

int kernel_program_open_output(struct kernel_program *program, struct bpf_output place)
{
	(void)program;
	(void)place;
	return -1;
}

bool kernel_program_attach(struct kernel_program *program, const char *entry_point, int event_fd)
{
	(void)program;
	(void)entry_point;
	(void)event_fd;
	return false;
}

bool kernel_program_start(struct kernel_program *program, const char *entry_point)
{
	(void)program;
	(void)entry_point;
	return false;
}

bool kernel_program_iterate(struct kernel_program *program, const char *entry_point,
			    struct buffer *out)
{
	(void)out;
	return kernel_program_start(program, entry_point);
}

void kernel_program_free(struct kernel_program *program)
{
	free(program);
}

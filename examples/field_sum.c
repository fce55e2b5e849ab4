/* A plugin: adds up one of a tracepoint's fields, over the samples that have a function on their
 * stack. This gives the bytes that were asked for under load_file:
 *
 *   cc -shared -fPIC field_sum.c $(pkg-config --cflags plumb) -o field_sum.so
 *   plumb record -g -e syscalls:sys_enter_read -- PROGRAM
 *   plumb script -s field_sum.so count load_file
 */
#include <inttypes.h>
#include <plumb/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct sum {
	const char *field, *function;
	int64_t total;
	uint64_t samples;
};

static int start(void **state, const struct plumb_recording *recording, int argc, char **argv)
{
	(void)recording;
	if (argc != 3) {
		fprintf(stderr, "Usage: plumb script -s %s FIELD FUNCTION\n", argv[0]);
		return -1;
	}

	struct sum *sum = *state = malloc(sizeof *sum);

	if (!sum)
		return -1;
	*sum = (struct sum){ .field = argv[1], .function = argv[2] };
	return 0;
}

static bool is_under(const struct plumb_sample *sample, const char *wanted)
{
	const struct plumb_frame *frame;

	for (size_t i = 0; (frame = plumb_sample_frame(sample, i)); i++) {
		const char *function = plumb_frame_function(frame);

		if (function && strcmp(function, wanted) == 0)
			return true;
	}
	return false;
}

static int add(void *state, const struct plumb_sample *sample)
{
	struct sum *sum = state;
	int64_t value;

	if (plumb_sample_field_number(sample, sum->field, 0, &value) &&
	    is_under(sample, sum->function)) {
		sum->total += value;
		sum->samples++;
	}
	return 0;
}

static int finish(void *state)
{
	struct sum *sum = state;

	printf("%s is %" PRId64 " in all, in %" PRIu64 " samples under %s\n", sum->field,
	       sum->total, sum->samples, sum->function);
	free(sum);
	return 0;
}

const struct plumb_plugin plumb_plugin = { PLUMB_PLUGIN_VERSION, start, add, finish };

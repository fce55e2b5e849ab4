/* A plugin that prints what the examples do not ask for. Its argument is how many samples it wants,
 * or what it fails with. */
#include <linux/perf_event.h>
#include <plumb/plugin.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef VERSION
#define VERSION PLUMB_PLUGIN_VERSION
#endif

static int wanted;

static int start(void **state, const struct plumb_recording *recording, int argc, char **argv)
{
	(void)state;
	wanted = argc > 1 ? atoi(argv[argc - 1]) : 0;
	printf("%d arguments on %s\n", argc, plumb_arch(recording));
	for (size_t i = 0; i < plumb_event_count(recording); i++)
		printf("event %s of type %u\n", plumb_event_name(recording, i),
		       plumb_event_attr(recording, i)->type);
	return 0;
}

static int inspect(void *state, const struct plumb_sample *sample)
{
	const struct plumb_frame *frame;
	const char *name;
	size_t size;
	bool is_swapped;
	const unsigned char *record = plumb_sample_record(sample, &size, &is_swapped);

	(void)state;
	printf("sample %d [%03d] %llu %llx %llx, record %d of %zu, swapped %d:",
	       plumb_sample_pid(sample), plumb_sample_cpu(sample),
	       (unsigned long long)plumb_sample_period(sample),
	       (unsigned long long)plumb_sample_ip(sample),
	       (unsigned long long)plumb_sample_data_address(sample), record[0] | record[3], size,
	       is_swapped);
	for (size_t i = 0; (name = plumb_sample_field_name(sample, i)); i++) {
		const char *text = plumb_sample_field_text(sample, name);
		int64_t number;

		if (text)
			printf(" %s=%s", name, text);
		else if (plumb_sample_field_number(sample, name, 0, &number))
			printf(" %s=%lld", name, (long long)number);
	}
	printf("\n");
	for (size_t i = 0; (frame = plumb_sample_frame(sample, i)); i++)
		printf("\t%llx %u %s\n", (unsigned long long)plumb_frame_offset(frame),
		       plumb_frame_flags(frame),
		       plumb_frame_binary(frame) ? plumb_frame_binary(frame) : "-");
	return wanted <= 0 ? wanted : --wanted == 0;
}

static int finish(void *state)
{
	(void)state;
	printf("finished\n");
	return 0;
}

const struct plumb_plugin plumb_plugin = { VERSION, start, inspect, finish };

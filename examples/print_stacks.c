/* A user of libplumb: prints each sample's stack, with source lines.
 *
 *   cc print_stacks.c $(pkg-config --cflags --libs plumb) -o print_stacks
 *   ./print_stacks perf.data
 */
#include <inttypes.h>
#include <plumb/plumb.h>
#include <stdio.h>

static void warn(void *context, const char *message)
{
	fprintf(stderr, "%s: %s\n", (const char *)context, message);
}

static void print_frame(const struct plumb_frame *frame)
{
	const char *function = plumb_frame_function(frame), *file = plumb_frame_file(frame);

	printf("\t%s", function ? function : "[unknown]");
	if (plumb_frame_flags(frame) & PLUMB_FRAME_INLINED)
		printf(" (inlined)");
	if (file)
		printf(" at %s:%" PRIu32, file, plumb_frame_line(frame));
	printf("\n");
}

int main(int argc, char **argv)
{
	const struct plumb_options options = { .size = sizeof options,
					       .warn = warn,
					       .context = argv[0] };
	struct plumb_recording *recording = plumb_open(argc > 1 ? argv[1] : "perf.data", &options);
	const struct plumb_sample *sample;
	int result = -1;

	while (recording && (result = plumb_next(recording, &sample)) > 0) {
		const struct plumb_frame *frame;

		printf("%s %" PRId32 " %" PRIu64 " %s\n", plumb_sample_comm(sample),
		       plumb_sample_tid(sample), plumb_sample_time(sample),
		       plumb_event_name(recording, plumb_sample_event(sample)));
		for (size_t i = 0; (frame = plumb_sample_frame(sample, i)); i++)
			print_frame(frame);
	}
	if (result < 0)
		warn(argv[0], plumb_error());
	plumb_close(recording);
	return result < 0;
}

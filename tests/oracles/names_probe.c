/* Prints plumb's names for seeded addresses in a binary: names_probe BINARY COUNT
 *
 * A line is an address, the address of its symbol, and a function, file and line for each frame,
 * innermost first. Tabs separate them, and what is not known is empty. */
#include "base/text.h"
#include "binary/symbols/symbolize.h"
#include "subject.h"

#include <inttypes.h>
#include <stdio.h>

static void print_names(struct binary *binary, struct place place)
{
	struct frame_list list = symbolize(binary, place.offset,
					   (struct name_detail){ .inlines = true, .lines = true });

	printf("%#" PRIx64 "\t%#" PRIx64, place.address,
	       place.address - list.frames[list.count - 1].symbol_offset);
	for (const struct frame *frame = list.frames; frame < list.frames + list.count; frame++)
		printf("\t%s\t%s\t%" PRIu32, frame->function ? frame->function : "",
		       frame->file ? frame->file : "", frame->line);
	putchar('\n');
}

int main(int argc, char **argv)
{
	struct subject subject;
	uint64_t count;

	if (argc != 3 || !text_to_u64(argv[2], &count))
		return EXIT_FAILURE;
	if (!subject_open(&subject, argv[1]))
		return EXIT_SKIPPED;
	for (uint64_t i = 0; i < count; i++) {
		struct place place = subject_place(&subject, hash_mix(i));

		/* No other tool names stubs the way that plumb does. */
		if (!place.section->holds_stubs)
			print_names(subject.binary, place);
	}
	subject_close(&subject);
	return EXIT_SUCCESS;
}

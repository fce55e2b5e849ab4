/* Takes the place of libFuzzer: runs a target once on each file that it is given. */
#include "fuzzing.h"

#include "base/file.h"

int main(int argc, char **argv)
{
	require(argc > 1);
	for (int i = 1; i < argc; i++) {
		struct buffer contents = { 0 };

		fprintf(stderr, "%s\n", argv[i]);
		require(file_read(argv[i], &contents));

		uint8_t *exact = copy_bytes(contents.items, contents.count);

		LLVMFuzzerTestOneInput(exact, contents.count);
		free(exact);
		array_free(&contents);
	}
	return EXIT_SUCCESS;
}

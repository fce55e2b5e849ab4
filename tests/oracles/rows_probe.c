/* rows_probe BINARY: for each address on stdin, in hex, prints the length of the instruction there
 * and the row of its .eh_frame, in the words of `readelf --debug-dump=frames-interp`. */
#include "binary/image/image.h"
#include "binary/rules/rule_sources.h"
#include "subject.h"

#include <inttypes.h>
#include <stdio.h>

static void print_register(const struct register_rule *rule)
{
	static const char *const words[] = {
		[RECOVER_SAME] = "u",
		[RECOVER_UNDEFINED] = "u",
		[RECOVER_AT_EXPRESSION] = "exp",
		[RECOVER_IS_EXPRESSION] = "vexp",
	};

	if (rule->recovery == RECOVER_AT_OFFSET || rule->recovery == RECOVER_IS_OFFSET)
		printf(" %c%+d", rule->recovery == RECOVER_AT_OFFSET ? 'c' : 'v', rule->number);
	else if (rule->recovery == RECOVER_IN_REGISTER)
		printf(" r%d", rule->number);
	else
		printf(" %s", words[rule->recovery]);
}

static void print_row(struct image *image, uint64_t address)
{
	struct frame_row row;
	struct fde fde;

	if (!unwind_tables_find(&image->tables, address, &row, &fde))
		return;
	if (row.cfa.recovery == RECOVER_IS_EXPRESSION)
		printf(" exp");
	else
		printf(" r%u%+d", row.cfa_register, row.cfa.number);
	for (unsigned number = 0; number <= image->arch->pc; number++)
		print_register(&row.registers[number]);
}

int main(int argc, char **argv)
{
	struct subject subject;

	if (argc != 2 || !subject_open(&subject, argv[1]) || !image_has_code(subject.binary))
		return EXIT_SKIPPED;

	struct image *image = subject.binary->image;

	for (char line[32]; image->arch && fgets(line, sizeof line, stdin);) {
		uint64_t address = strtoull(line, NULL, 16);

		code_reader_allow(&image->reader);

		struct instruction instruction = code_reader_decode(&image->reader, address);

		printf("%d", instruction.flow == FLOW_STOP ? 0 : instruction.size);
		print_row(image, address);
		putchar('\n');
	}
	subject_close(&subject);
	return 0;
}

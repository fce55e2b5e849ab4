/* logs_code [TABLE]: runs generated code whose instructions do not show its frame, and that keeps
 * main's frame pointer. With an argument, its jitdump has an unwinding record.
 *
 * The true stack, leaf first: spin <- generated <- run_generated <- main */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

/* sub $24,%rsp; mov %rsi,(%rsp); call *%rdi; jmp *(%rsp); add $24,%rsp; ret */
static const uint8_t code[] = { 0x48, 0x83, 0xec, 0x18, 0x48, 0x89, 0x34, 0x24, 0xff,
				0xd7, 0xff, 0x24, 0x24, 0x48, 0x83, 0xc4, 0x18, 0xc3 };
enum { EPILOGUE = 13 };

/* A CIE, and an FDE that has a frame of 32 bytes from the second instruction to the last. */
static const char table[] =
	"\x14\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0"
	"\x14\0\0\0\x1c\0\0\0\xc8\xff\xff\xff\x12\0\0\0\0\x44\x0e\x20\x4d\x0e\x08";

static volatile int sink;

KEEP void spin(void)
{
	for (int i = 0; i < 1000000; i++)
		sink = i;
}

KEEP void run_generated(uint8_t *start)
{
	while (clock() < CLOCKS_PER_SEC / 3)
		((void (*)(void (*)(void), void *))start)(spin, start + EPILOGUE);
}

static void add_record(FILE *dump, uint32_t type, const uint64_t *fields, size_t size, size_t more)
{
	const uint32_t prefix[] = { type, (uint32_t)(2 * sizeof(uint32_t) + size + more) };

	fwrite(prefix, sizeof prefix, 1, dump);
	fwrite(fields, size, 1, dump);
}

int main(int argc, char **argv)
{
	const int anything = PROT_READ | PROT_WRITE | PROT_EXEC;
	uint8_t *start = mmap(NULL, 4096, anything, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const uint32_t header[10] = { 0x4a695444, 1, sizeof header, 62, 0, (uint32_t)getpid() };
	const uint64_t unwinding[] = { 0, sizeof table, 0, sizeof table };
	const uint64_t load[] = { 0, 0, (uintptr_t)start, (uintptr_t)start, sizeof code, 0 };
	char name[32];

	(void)argv;
	memcpy(start, code, sizeof code);
	snprintf(name, sizeof name, "jit-%d.dump", getpid());

	FILE *dump = fopen(name, "w+");

	fwrite(header, sizeof header, 1, dump);
	if (argc > 1) {
		add_record(dump, 4, unwinding, sizeof unwinding, sizeof table);
		fwrite(table, sizeof table, 1, dump);
	}
	add_record(dump, 0, load, sizeof load, sizeof "generated" + sizeof code);
	fwrite("generated", sizeof "generated", 1, dump);
	fwrite(code, sizeof code, 1, dump);
	fflush(dump);
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		return 1;
	run_generated(start);
	return fclose(dump);
}

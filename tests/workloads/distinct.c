/* distinct COUNT [keep]: runs that many copies of itself, each a few milliseconds long. Each has
 * another path and build id, and is deleted when it ends, unless they are to be kept. */
#define _GNU_SOURCE

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char program[1 << 20];

__attribute__((noinline)) void work_briefly(void)
{
	while (clock() < CLOCKS_PER_SEC / 400)
		for (volatile int i = 0; i < 10000; i++)
			;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		work_briefly();
		return 0;
	}

	/* The header of the note, which the id follows. */
	static const char note[] = { 3, 0, 0, 0, 'G', 'N', 'U', 0 };
	ssize_t size = read(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), program, sizeof program);
	char *id = size > 0 ? memmem(program, (size_t)size, note, sizeof note) : NULL;

	for (long count = strtol(argv[1], NULL, 10); id && count > 0; count--) {
		char path[64];

		snprintf(path, sizeof path, "./p%d-%ld", getpid() % 1000, count);
		memcpy(id + sizeof note, path + 2, 12);

		int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0755);

		if (write(fd, program, (size_t)size) != size || close(fd) != 0)
			return 1;
		if (fork() == 0)
			_exit(execl(path, path, NULL));
		wait(NULL);
		if (argc < 3)
			unlink(path);
	}
	return !id;
}

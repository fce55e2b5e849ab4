/* traced MODE: makes known system calls. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static volatile long sink;

/* The text is in a page that is mapped, but that the process has never touched. */
static const char *untouched(const char *text)
{
	int fd = memfd_create("text", 0);

	sink += write(fd, text, strlen(text) + 1);
	return mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fd, 0);
}

static void use_files(void)
{
	int fd = open("note \"1\"\n", O_RDWR | O_CREAT | O_CLOEXEC, 0640), ends[2];
	int folder = open("/dev", O_RDONLY | O_DIRECTORY);

	sink += pwrite64(fd, "x", 1, 1LL << 32);
	sink += access(untouched("/not/touched"), R_OK | W_OK);
	dup2(fd, 40);
	close(fd);
	fsync(40);
	fdatasync(openat(folder, "null", O_WRONLY)); /* with the first one's number */
	sink += pipe2(ends, O_NONBLOCK);
	sink += write(ends[1], "y", 1);
	if (!fork()) {
		flock(40, LOCK_UN);
		execl(untouched("/bin/true"), "true", "an argument", NULL);
	}
	wait(NULL);
}

static void use_sockets(void)
{
	struct sockaddr_in own = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_un absent = { AF_UNIX, "no-such-socket" };

	sink += bind(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), (void *)&own, sizeof own);
	sink += connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&absent, sizeof absent);
}

static int wake_up[2];

static void handle_alarm(int number)
{
	sink += write(wake_up[1], &number, 1);
}

/* The read is interrupted after 50 ms, and then restarted. */
static void be_interrupted(void)
{
	char byte;

	sink += pipe(wake_up);
	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_handler = handle_alarm, .sa_flags = SA_RESTART }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 50000 }, NULL);
	sink += read(wake_up[0], &byte, 1);
}

static void *replace_program(void *unused)
{
	usleep(50000);
	execl("/bin/true", "true", NULL);
	return unused;
}

static void exec_from_a_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, replace_program, NULL);
	pause();
}

/* Each call returns its own argument, and the thread keeps changing its CPU. */
static void flood(long count)
{
	int fd = memfd_create("flood", 0), cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
	cpu_set_t one;

	for (long i = 1; i <= count; i++) {
		if (i % 500 == 0) {
			CPU_ZERO(&one);
			CPU_SET(i / 500 % cpus, &one);
			sched_setaffinity(0, sizeof one, &one);
		}
		sink += lseek(fd, i, SEEK_SET);
	}
}

/* Prints how many seconds they took. */
static void copy_bytes(long count)
{
	int in = open("/dev/zero", O_RDONLY), out = open("/dev/null", O_WRONLY);
	struct timespec start, end;
	char byte;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long i = 0; i < count; i += 2)
		sink += read(in, &byte, 1) + write(out, &byte, 1);
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%f\n",
	       (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9);
}

KEEP void await_line(void)
{
	char byte;

	sink += write(STDOUT_FILENO, "ready\n", 6);
	sink += read(STDIN_FILENO, &byte, 1);
}

/* Syncs a file that it opened long before, once for each line of input. */
static void serve(void)
{
	int fd = open("held", O_WRONLY | O_CREAT, 0600);

	for (;;) {
		await_line();
		fsync(fd);
	}
}

KEEP void work(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
		for (int i = 0; i < 100000; i++)
			sink += i;
}

KEEP void rest(void)
{
	sink += usleep(300000);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	long count = argc > 2 ? atol(argv[2]) : 0;

	if (!strcmp(mode, "files"))
		use_files();
	if (!strcmp(mode, "sockets"))
		use_sockets();
	if (!strcmp(mode, "interrupted"))
		be_interrupted();
	if (!strcmp(mode, "exec"))
		exec_from_a_thread();
	if (!strcmp(mode, "flood"))
		flood(count);
	if (!strcmp(mode, "copy"))
		copy_bytes(count);
	if (!strcmp(mode, "serve"))
		serve();
	if (!strcmp(mode, "both")) {
		work();
		rest();
	}
	return 0;
}

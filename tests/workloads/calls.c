/* calls main|thread|signal: for ever makes short calls with every kind of prologue and epilogue, so
 * that most samples are in one. Each function has one caller:
 *
 *   leaf <- with_floats <- with_list <- with_alloca <- with_big_frame <- sometimes <- chooser
 *   after_jump <- chooser                  through `jumper`, which leaves no frame
 *   strlen <- measurer <- chooser
 *   compare <- (libc) <- sorter <- chooser
 *   chooser <- for_ever <- main, in_thread or in_handler
 */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))

static volatile long sink;
static volatile double real = 1.5;

KEEP void leaf(void)
{
	sink++;
}

KEEP void with_floats(long number)
{
	double a = real, b = real * 3;

	leaf();
	real = a + b > 0 ? a : b;
	sink += number;
}

KEEP void with_list(int count, ...)
{
	va_list list;

	va_start(list, count);
	while (count--)
		with_floats(va_arg(list, int));
	va_end(list);
	sink++;
}

KEEP void with_alloca(size_t size)
{
	volatile char *buffer = alloca(size);

	buffer[0] = 1;
	with_list(2, 3, 4);
	sink += buffer[0];
}

KEEP void with_big_frame(void)
{
	volatile char buffer[5004];

	buffer[0] = 1;
	with_alloca(16 + (sink & 63));
	sink += buffer[0];
}

/* It makes its frame only on one path. */
KEEP void sometimes(long number)
{
	if (number & 8)
		return;
	with_big_frame();
	sink += number;
}

KEEP void after_jump(long number)
{
	sink += number;
}

KEEP void jumper(long number)
{
	sink++;
	after_jump(number + 1);
}

KEEP void measurer(void)
{
	static const char *volatile text = "";

	sink += (long)strlen(text);
}

KEEP int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

KEEP void sorter(void)
{
	int values[] = { 2, 1 };

	qsort(values, 2, sizeof *values, compare);
	sink += values[0];
}

KEEP void chooser(long turn)
{
	switch (turn & 7) {
	case 0:
	case 5:
		sometimes(turn);
		break;
	case 1:
		jumper(turn);
		break;
	case 2:
		measurer();
		break;
	case 3:
		if (!(turn & 24))
			sorter();
		break;
	case 4:
		sink += 3;
		break;
	case 6:
		sink *= 5;
		break;
	default:
		sink ^= turn;
	}
	sink++;
}

KEEP __attribute__((noreturn)) void for_ever(void)
{
	for (long turn = 0;; turn++)
		chooser(turn);
}

KEEP void *in_thread(void *unused)
{
	sigset_t none;

	sigemptyset(&none);
	pthread_sigmask(SIG_SETMASK, &none, unused);
	for_ever();
}

KEEP void in_handler(int number)
{
	sink += number;
	for_ever();
}

int main(int argc, char **argv)
{
	pthread_t thread;
	sigset_t all;

	if (argc > 1 && strcmp(argv[1], "signal") == 0) {
		sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = in_handler }, NULL);
		raise(SIGUSR1);
	} else if (argc > 1 && strcmp(argv[1], "thread") == 0) {
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, NULL);
		pthread_create(&thread, NULL, in_thread, NULL);
		pthread_join(thread, NULL);
	}
	for_ever();
}

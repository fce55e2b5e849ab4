/* Touches each page of each kind of memory once, so that every access is a page fault. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noinline, noclone))
#endif

enum { PAGE = 4096, COUNT = 64 };

struct position {
	long x, y;
};

/* Two pages long, with the fields that are touched far from each other. */
struct account {
	long id;
	char history[PAGE];
	struct position place;
	char notes[PAGE - 3 * sizeof(long)];
};

struct bank {
	int opened;
	struct account *accounts;
};

static struct account ledger[COUNT] __attribute__((aligned(PAGE)));

KEPT static void touch_static(void)
{
	for (int i = 0; i < COUNT; i++)
		((volatile struct account *)ledger)[i].id = i;
}

KEPT static void touch_field(struct account *account)
{
	account->place.y = 1;
}

KEPT static void touch_through_member(const struct bank *bank)
{
	bank->accounts->id = 2;
}

KEPT static void touch_bytes(volatile char *bytes)
{
	for (long i = 1; i <= COUNT; i++)
		bytes[i * PAGE] = 1;
}

KEPT static void touch_stack(void)
{
	char bytes[(COUNT + 9) * PAGE];

	touch_bytes(bytes);
}

static void *map(int fd, int flags)
{
	void *memory = mmap(NULL, sizeof ledger, PROT_READ | PROT_WRITE, flags, fd, 0);

	madvise(memory, sizeof ledger, MADV_NOHUGEPAGE);
	return memory;
}

int main(void)
{
	struct account *accounts = map(-1, MAP_PRIVATE | MAP_ANONYMOUS);
	const int fd = open("mapped", O_RDWR | O_CREAT, 0600);

	touch_static();
	for (int i = 0; i < COUNT; i++) {
		touch_field(&accounts[i]);
		touch_through_member(&(struct bank){ i, &accounts[i] });
	}
	touch_bytes(sbrk((intptr_t)(COUNT + 1) * PAGE));
	touch_stack();
	if (ftruncate(fd, sizeof ledger) == 0)
		touch_bytes(map(fd, MAP_PRIVATE));
	return 0;
}

/* Spends its time copying a large value out of a BPF map of its own. Meanwhile the kernel runs no
 * tracing program on that CPU. */
#include <linux/bpf.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
	static char value[1 << 20];
	const uint32_t key = 0;
	union bpf_attr map = { .map_type = BPF_MAP_TYPE_ARRAY,
			       .key_size = sizeof key,
			       .value_size = sizeof value,
			       .max_entries = 1 };
	union bpf_attr lookup = { .map_fd = (uint32_t)syscall(SYS_bpf, BPF_MAP_CREATE, &map,
							      sizeof map),
				  .key = (uintptr_t)&key,
				  .value = (uintptr_t)value };

	while (clock() < CLOCKS_PER_SEC / 2)
		if (syscall(SYS_bpf, BPF_MAP_LOOKUP_ELEM, &lookup, sizeof lookup))
			return 1;
	return 0;
}

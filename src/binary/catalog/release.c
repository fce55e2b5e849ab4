#include "binary/catalog/release.h"

#include "base/clock.h"
#include "binary/files/copies.h"

enum { LARGEST_DELETED_COPY = 64 << 20, MOST_KEPT_UNUSED = 256 };

/* A program that is run again and again is decoded once. */
#define KEPT_UNUSED_NS (10 * NS_PER_SECOND)

struct holdings {
	size_t copied_bytes;
	bool has_descriptor;
};

/* The kernel does not tell of munmap, so a deleted file may only seem to be in use. */
static struct holdings look_at_files(struct binary *binary)
{
	struct holdings held = { 0 };
	struct stat status;

	for (size_t part = 0; part < PART_COUNT; part++) {
		struct elf_file *file = binary->parts[part];

		if (!file || (part && file == binary->parts[PART_CODE]))
			continue;
		if (binary->users && file->fd >= 0 &&
		    file->status.st_size <= LARGEST_DELETED_COPY && fstat(file->fd, &status) == 0 &&
		    !status.st_nlink)
			elf_file_detach(file);
		held.has_descriptor |= file->fd >= 0;
		held.copied_bytes += file->is_copy ? file->whole.left : 0;
	}
	return held;
}

bool release_unused_binaries(struct catalog *catalog, uint64_t now)
{
	bool is_crowded = catalog->copied_bytes > copies_room(), has_descriptor = false;
	/* Among many, only those that come back soon are worth it. */
	uint64_t kept_for =
		catalog->unused_count > MOST_KEPT_UNUSED ? KEPT_UNUSED_NS / 50 : KEPT_UNUSED_NS;

	catalog->copied_bytes = catalog->unused_count = 0;
	array_for_each (entry, &catalog->binaries) {
		struct binary *binary = *entry;

		if (binary->is_forgotten || binary_is_in_kernel(binary))
			continue;

		struct holdings held = look_at_files(binary);

		if (binary->users || !binary->last_used)
			binary->last_used = now;
		if (binary->users || (now - binary->last_used < kept_for && !held.has_descriptor &&
				      !(is_crowded && held.copied_bytes))) {
			catalog->copied_bytes += held.copied_bytes;
			catalog->unused_count += !binary->users;
			has_descriptor |= held.has_descriptor;
		} else if (binary->holders) {
			catalog_close_binary(binary);
		} else {
			catalog_forget_binary(binary);
		}
	}
	return has_descriptor;
}

void release_mapped_pages(const struct catalog *catalog)
{
	array_for_each (binary, &catalog->binaries)
		for (size_t part = 0; part < PART_COUNT; part++)
			elf_file_drop_pages((*binary)->parts[part]);
}

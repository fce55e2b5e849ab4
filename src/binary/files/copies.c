#include "binary/files/copies.h"

#include "base/file.h"

#include <unistd.h>

enum { SMALL_FILE = 2 << 20, MOST_SMALL_COPIES = 32 << 20 };

size_t copies_room(void)
{
	static _Atomic size_t room;

	if (!room)
		room = size_min(MOST_SMALL_COPIES, (size_t)sysconf(_SC_PHYS_PAGES) / 64 * 4096);
	return room;
}

void copies_replace_descriptor(struct catalog *catalog, struct elf_file *file)
{
	if (!file || file->fd < 0)
		return;
	if (file_descriptors_are_scarce(file->fd) ||
	    (file->status.st_size <= SMALL_FILE && catalog->copied_bytes < copies_room()))
		catalog->copied_bytes += elf_file_detach(file);
}

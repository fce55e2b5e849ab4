#include "probe/lasting_probes.h"

#include "base/file.h"
#include "base/text.h"
#include "capture/host/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

/* p:GROUP/EVENT [PATH:]PLACE ARGUMENTS */
static void add_line(char *line, bool in_kernel, struct lasting_probes *probes)
{
	char *head = text_next_item(&line, " "), *place = text_next_item(&line, " ");
	char *name = strchr(head, ':'), *slash = strchr(head, '/');
	char *colon = place && !in_kernel ? strrchr(place, ':') : NULL;

	if (!name || !slash || !place || (!in_kernel && !colon))
		return;
	*slash = ':';
	if (colon)
		*colon = '\0';
	array_push(probes,
		   (struct lasting_probe){ name + 1,
					   { colon ? place : NULL, colon ? colon + 1 : place,
					     line ? line : "", *head == 'r' } });
}

bool lasting_probes_list(struct arena *arena, struct lasting_probes *probes, struct error *error)
{
	const char *root = tracefs_root(error);

	for (int in_kernel = 1; root && in_kernel >= 0; in_kernel--) {
		char *path = tracefs_probes_path(root, in_kernel);
		struct buffer text = { 0 };

		if (!file_read(path, &text) && errno != ENOENT) {
			tracefs_explain_no_probes(path, in_kernel, error);
			root = NULL;
		}

		char *rest = arena_copy_string(arena, buffer_text(&text));

		for (char *line; (line = text_next_item(&rest, "\n"));)
			add_line(line, in_kernel, probes);
		array_free(&text);
		free(path);
	}
	return root;
}

/* Never with O_TRUNC, which would remove everyone's probes. */
static int open_definitions(bool in_kernel, struct error *error)
{
	const char *root = tracefs_root(error);
	char *path = root ? tracefs_probes_path(root, in_kernel) : NULL;
	int fd = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;

	if (path && fd < 0)
		tracefs_explain_no_probes(path, in_kernel, error);
	free(path);
	return fd;
}

bool lasting_probes_delete(const char *name, bool in_kernel, struct error *error)
{
	int fd = open_definitions(in_kernel, error), group_length = (int)strcspn(name, ":");
	bool deleted = fd >= 0 && (dprintf(fd, "-:%.*s/%s\n", group_length, name,
					   name + group_length + 1) > 0 ||
				   fail(error, "cannot delete %s: %s", name,
					errno == EBUSY ? "it is being recorded" : strerror(errno)));

	file_close(fd);
	return deleted;
}

bool lasting_probes_add(const char *name, const struct probe_sites *sites, struct error *error)
{
	bool in_kernel = !sites->items->path;
	int fd = open_definitions(in_kernel, error);
	size_t added = 0;
	struct error ignored;

	while (fd >= 0 && added < sites->count &&
	       tracefs_define_probe(fd, name, &sites->items[added], error))
		added++;
	file_close(fd);
	if (added && added < sites->count)
		lasting_probes_delete(name, in_kernel, &ignored);
	return added == sites->count;
}

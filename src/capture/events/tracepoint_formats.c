#include "capture/events/tracepoint_formats.h"

#include "base/file.h"
#include "capture/host/tracefs.h"
#include "perfdata/tracing_data.h"

#include <errno.h>
#include <unistd.h>

static bool add_format(struct arena *arena, const char *root, const char *tracepoint,
		       struct tracing_files *files, struct error *error)
{
	struct buffer text = { 0 };
	bool was_read = tracefs_read(root, tracepoint, "format", &text) ||
			fail(error, "cannot read the format of '%s' in %s: %s", tracepoint, root,
			     strerror(errno));

	if (was_read)
		array_push(&files->formats,
			   (struct format_file){
				   arena_copy_text(arena, tracepoint, strcspn(tracepoint, ":")),
				   arena_copy_text(arena, (char *)text.items, text.count) });
	array_free(&text);
	return was_read;
}

bool tracepoint_formats_collect(const struct event_list *list, struct recording *stored,
				struct error *error)
{
	struct tracing_files files = { .page_size = (uint32_t)sysconf(_SC_PAGESIZE) };
	struct arena arena = { 0 };
	const char *root = NULL;
	bool is_sound = true;

	array_for_each (terms, &list->terms) {
		if (!is_sound || !terms->tracepoint)
			continue;
		root = root ? root : tracefs_root(error);
		is_sound = root && add_format(&arena, root, terms->tracepoint, &files, error);
	}
	if (is_sound && root) {
		files.header_page = file_read_text(&arena, root, "events/header_page");
		files.header_event = file_read_text(&arena, root, "events/header_event");
		files.printk_formats = file_read_text(&arena, root, "printk_formats");
		tracing_data_encode(&files, &stored->tracing.encoded);
	}
	array_free(&files.formats);
	arena_free(&arena);
	return is_sound;
}

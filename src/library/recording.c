#include "library/handles.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define KNOWN_FLAGS ((uint64_t)(PLUMB_NO_INLINES | PLUMB_NO_DEMANGLING))

static _Thread_local struct error latest_error;

const char *plumb_error(void)
{
	return latest_error.message;
}

/* A later header's options are longer. They will do, if what was added is not used. */
static bool copy_options(struct plumb_options *known, const struct plumb_options *given)
{
	if (!given)
		return true;
	if (given->size < sizeof *known)
		return fail(&latest_error, "the options' size is not set");
	*known = *given;

	bool is_newer = known->flags & ~KNOWN_FLAGS;

	for (size_t i = sizeof *known; i < given->size; i++)
		is_newer |= ((const char *)given)[i];
	return !is_newer ||
	       fail(&latest_error, "the options need a later libplumb than " PLUMB_VERSION);
}

static const char *keep(struct plumb_recording *recording, const char *text)
{
	return text ? arena_copy_string(&recording->settings, text) : NULL;
}

static bool open_session(struct plumb_recording *recording, const char *path,
			 const struct plumb_options *options)
{
	bool is_input = text_equals(path, "-");
	const char *name = is_input ? "standard input"
				    : text_printable(&recording->settings, keep(recording, path));
	const struct session_settings settings = {
		.search = { .symfs = keep(recording, options->symfs),
			    .kallsyms = keep(recording, options->kallsyms),
			    .vmlinux = keep(recording, options->vmlinux),
			    .buildid_dir = options->buildid_dir,
			    .keep_mangled = options->flags & PLUMB_NO_DEMANGLING },
		.notices = options->warn ? &recording->notices : NULL,
		.detail.inlines = !(options->flags & PLUMB_NO_INLINES),
	};

	if (!catalog_check_settings(&settings.search, &latest_error))
		return false;

	int fd = is_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			  : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0)
		return fail(&latest_error, "cannot open %s: %s", name, strerror(errno));
	recording->notices = (struct notices){ options->warn, options->context };

	struct reader *reader =
		reader_open(fcntl(fd, F_DUPFD_CLOEXEC, 0),
			    &(struct reader_settings){ .name = name, .notices = settings.notices },
			    &latest_error);

	recording->session = reader ? session_open(reader, fd, &settings, &latest_error) : NULL;
	file_close(fd);
	return recording->session;
}

struct plumb_recording *plumb_open(const char *path, const struct plumb_options *options)
{
	struct plumb_recording *recording = allocate_zeroed(1, sizeof *recording);
	struct plumb_options known = { 0 };

	if (copy_options(&known, options) && open_session(recording, path, &known))
		return recording;
	plumb_close(recording);
	return NULL;
}

enum read_result handles_next(struct plumb_recording *recording, struct error *error)
{
	recording->sample.recording = recording;
	recording->has_frames = false;
	arena_free(&recording->texts);
	return session_next(recording->session, &recording->sample.resolved, error);
}

int plumb_next(struct plumb_recording *recording, const struct plumb_sample **sample)
{
	if (recording->state == READING) {
		enum read_result result = handles_next(recording, &recording->failure);

		*sample = &recording->sample;
		if (result == READ_ONE)
			return 1;
		recording->state = result == READ_END ? HAS_ENDED : HAS_FAILED;
		if (result == READ_END)
			session_tell_losses(recording->session);
	}
	*sample = NULL;
	if (recording->state == HAS_ENDED)
		return 0;
	latest_error = recording->failure;
	return -1;
}

void handles_free(struct plumb_recording *recording)
{
	array_free(&recording->refs);
	array_free(&recording->frames);
	arena_free(&recording->texts);
}

void plumb_close(struct plumb_recording *recording)
{
	if (!recording)
		return;
	handles_free(recording);
	session_close(recording->session);
	arena_free(&recording->settings);
	free(recording);
}

const char *plumb_arch(const struct plumb_recording *recording)
{
	return recording->session->arch;
}

size_t plumb_event_count(const struct plumb_recording *recording)
{
	return recording->session->recording->events.count;
}

const char *plumb_event_name(const struct plumb_recording *recording, size_t event)
{
	return event < plumb_event_count(recording)
		       ? recording->session->recording->events.items[event]->name
		       : NULL;
}

const struct perf_event_attr *plumb_event_attr(const struct plumb_recording *recording,
					       size_t event)
{
	if (event >= plumb_event_count(recording))
		return NULL;

	struct perf_event_attr *attr = &recording->session->recording->events.items[event]->attr;

	attr->size = (uint32_t)size_min(attr->size, sizeof *attr);
	return attr;
}

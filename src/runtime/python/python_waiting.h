/* Takes the notes that BPF would, of a thread that is not running. */
#pragma once

#include "base/buffer.h"
#include "base/runtime_hints.h"

#include <sys/types.h>

void python_note_waiting_thread(const struct python_layout *layout, pid_t tid,
				uint64_t thread_pointer, struct buffer *notes,
				struct buffer *lasting_notes);

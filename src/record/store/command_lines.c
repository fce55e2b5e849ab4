#include "record/store/command_lines.h"

#include "perfdata/metadata.h"

enum { LONGEST_LINE = 4096 };

bool command_lines_add(struct command_lines *lines, int32_t pid, uint64_t time)
{
	if (!tasks_read_command_line(pid, &lines->line))
		return false;
	lines->line.count = size_min(lines->line.count, LONGEST_LINE);
	metadata_encode_command(lines->recording, lines->out,
				&(struct process_command){ time, pid, buffer_text(&lines->line) });
	return true;
}

void command_lines_add_record(struct command_lines *lines, const struct record *record,
			      const struct record_origin *origin)
{
	uint32_t *is_unread = map_slot(&lines->is_unread, (uint32_t)origin->pid, 0);

	if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		*is_unread = true;
	else
		*is_unread =
			*is_unread == true && !command_lines_add(lines, origin->pid, origin->time);
}

void command_lines_free(struct command_lines *lines)
{
	map_free(&lines->is_unread);
	array_free(&lines->line);
}

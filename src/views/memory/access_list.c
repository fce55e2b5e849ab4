#include "views/memory/access_list.h"

#include "perfdata/sample_words.h"
#include "views/text/csv_text.h"

#include <inttypes.h>

static void add_line(struct buffer *line, struct session *session,
		     const struct resolved_sample *resolved, struct access_list_layout layout)
{
	const struct sample *sample = &resolved->sample;
	const struct sample_extras extras = sample_extras(sample, resolved->stored_as);
	const struct frame_list names = locations_names(session->locations, resolved->location);
	const struct binary *binary = session->locations->all.items[resolved->location].binary;
	const char *function = names.frames[names.count - 1].function,
		   *gap = layout.separator ? layout.separator : " ";
	const int number_width = layout.separator ? 0 : 5,
		  address_width = layout.separator ? 0 : 16;
	char *place = format_string("%s:%s", binary ? binary->long_name : "???",
				    function ? function : "???");

	buffer_format(line, "%*d%s%*d%s0x%0*" PRIx64 "%s0x%0*" PRIx64 "%s", number_width,
		      sample->pid, gap, number_width, sample->tid, gap, address_width, sample->ip,
		      gap, address_width, sample->address, gap);
	if (layout.shows_physical)
		buffer_format(line, "0x%016" PRIx64 "%s", extras.physical_address, gap);
	if (layout.shows_page_sizes) {
		sample_words_add_page_size(line, extras.data_page_size);
		buffer_add_text(line, gap);
	}
	buffer_format(line, "%*" PRIu64 "%s%#" PRIx64 "%s", number_width, extras.costs[0], gap,
		      extras.data_source, gap);
	if (layout.separator)
		csv_add_text(line, place, layout.separator, '.');
	else
		buffer_add_text(line, place);
	free(place);
}

bool access_list_print(FILE *out, struct session *session, struct access_list_layout layout,
		       struct error *error)
{
	enum read_result result = READ_ONE;
	struct resolved_sample resolved;
	struct buffer line = { 0 };

	fprintf(out, "# PID, TID, IP, ADDR, %s%sLOCAL WEIGHT, DSRC, SYMBOL\n",
		layout.shows_physical ? "PHYS ADDR, " : "",
		layout.shows_page_sizes ? "DATA PAGE SIZE, " : "");
	while (!ferror(out) && (result = session_next(session, &resolved, error)) == READ_ONE) {
		line.count = 0;
		add_line(&line, session, &resolved, layout);
		fprintf(out, "%s\n", buffer_text(&line));
	}
	array_free(&line);
	return result != READ_FAILED;
}

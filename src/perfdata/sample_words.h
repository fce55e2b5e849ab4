/* perf's words for what some of a sample's fields hold. Each appends. */
#pragma once

#include "perfdata/sample.h"

/* `arch` is as uname gives it. */
void sample_words_add_registers(struct buffer *out, struct sample_registers registers,
				const char *arch);
void sample_words_add_page_size(struct buffer *out, uint64_t size);
void sample_words_add_transaction(struct buffer *out, uint64_t flags);

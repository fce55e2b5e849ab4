/* The data that a sample's instruction has accessed. */
#pragma once

#include "binary/types/data_access.h"
#include "session/session.h"

/* NAME+OFFSET, or else the address. */
void sample_data_add_name(struct buffer *out, const struct machine *machine,
			  const struct resolved_sample *resolved, uint64_t address);

/* See data_object_at. */
const char *sample_data_object(const struct machine *machine,
			       const struct resolved_sample *resolved);

/* By the address of the data, where that is a static variable's, and else by the instruction. */
struct data_access sample_data_access(const struct machine *machine,
				      const struct resolved_sample *resolved);

/* As "struct list +0x8 (next)". */
void data_access_add_field(struct buffer *out, struct data_access access);
const char *data_access_type_name(struct data_access access);

/* Gives each sample its weight as its period, or 1 if it has none. */
struct stage sample_weights_stage(void);

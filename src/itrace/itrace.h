/* Gives a recording's records with samples among them that are made of its hardware trace. */
#pragma once

#include "binary/catalog/catalog.h"
#include "itrace/itrace_options.h"
#include "perfdata/read/reader.h"

struct itrace;

/* For a reader that keeps traces, has one of Intel's, and has given no record yet. It must outlast
 * the result. Adds the events of the samples to its recording. */
struct itrace *itrace_open(struct reader *reader, const struct itrace_options *options,
			   struct progress *progress, struct error *error);

/* Reads the other records ahead, and starts decoding. */
bool itrace_start(struct itrace *itrace, const struct catalog_settings *search,
		  struct error *error);

/* In place of reader_next. */
enum read_result itrace_next(struct itrace *itrace, struct record *record, struct error *error);

void itrace_tell_gaps(const struct itrace *itrace, const struct notices *notices);

void itrace_close(struct itrace *itrace);

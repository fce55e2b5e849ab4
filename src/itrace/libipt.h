/* Intel's library for the packets of Processor Trace, which is loaded when it is needed. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

bool libipt_load(struct error *error);

/* Of the packets that follow a boundary. Each is 0 if they do not have it. */
void libipt_read_header(const struct buffer *bytes, uint64_t *tsc, uint64_t *ip);

#ifdef HAVE_LIBIPT
#include "base/shared_library.h"

#include <intel-pt.h>

// clang-format off
#define LIBIPT_FUNCTIONS(X) \
	X(pt_cpu_errata) X(pt_pkt_alloc_decoder) X(pt_pkt_free_decoder) X(pt_pkt_sync_set) \
	X(pt_pkt_get_offset) X(pt_pkt_next) X(pt_qry_alloc_decoder) X(pt_qry_free_decoder) \
	X(pt_qry_sync_set) X(pt_qry_get_offset) X(pt_qry_cond_branch) X(pt_qry_indirect_branch) \
	X(pt_qry_event) X(pt_qry_time)
// clang-format on

extern struct libipt {
	LIBIPT_FUNCTIONS(LIBRARY_POINTER)
} libipt;
#endif

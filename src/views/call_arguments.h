/* A system call's name, arguments and result as text. */
#pragma once

#include "profile/traced_call.h"

void call_add_name(struct buffer *out, const struct call_type *type, int64_t number);
void call_add_arguments(struct buffer *out, const struct traced_call *traced);
void call_add_result(struct buffer *out, const struct traced_call *traced);

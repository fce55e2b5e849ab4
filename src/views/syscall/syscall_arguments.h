/* A system call's name, arguments and result as text. */
#pragma once

#include "analysis/syscall/traced_syscall.h"

void syscall_add_name(struct buffer *out, const struct syscall_type *type, int64_t number);
void syscall_add_arguments(struct buffer *out, const struct traced_syscall *traced);
void syscall_add_result(struct buffer *out, const struct traced_syscall *traced);

/* A thread's registers as this machine's kernel saves them, by perf's numbers. */
#pragma once

#include "capture/host/tasks.h"

/* From a struct pt_regs of 64-bit words. There are at least WAITING_THREAD_REGISTERS. */
void saved_registers_take(const uint64_t *saved, struct waiting_thread *thread);

/* From those that ptrace gives for a 32-bit thread. */
void saved_registers_take_narrow(const uint32_t *saved, struct waiting_thread *thread);

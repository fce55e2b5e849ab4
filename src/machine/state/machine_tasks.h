/* The lives of a machine's threads and processes. For machine.c only. */
#pragma once

#include "machine/state/machine.h"

void machine_apply_fork(struct machine *machine, const struct task_record *task, uint16_t misc);
void machine_apply_comm(struct machine *machine, const struct comm_record *comm);
void machine_apply_exit(struct machine *machine, const struct task_record *task);

/* A task outside the recorder's pid namespace has been seen. */
void machine_note_outsider(struct machine *machine);

/* `jitdump` may be NULL. */
void machine_set_jitdump(struct machine *machine, struct process *process, struct binary *jitdump);

void machine_free_tasks(struct machine *machine);

/* Most system calls start again after a stop, but epoll_wait and a few others give EINTR. */
#pragma once

#include <sys/types.h>

/* If a stopped thread is about to return that, makes it repeat the call instead. A signal with a
 * handler keeps its effect. `signal` is the one that the thread is to get, or 0. */
void call_restart(pid_t tid, int signal);

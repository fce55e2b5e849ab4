/* Signals, for commands that run until a child ends or the user stops them. */
#pragma once

#include <stdbool.h>

/* Holds back SIGINT, SIGTERM, SIGHUP, SIGUSR2 and SIGCHLD, and returns a descriptor that can be
 * read when one has come. Also turns a full disk and a closed pipe from signals into errors. Call
 * it before starting any thread. */
int signals_catch(void);

/* Takes all that have come. Returns the one that asks to stop, or 0. */
int signals_take(int fd);

/* The same, and sets the flag if SIGUSR2 is among them. */
int signals_take_with_switch(int fd, bool *asks_to_switch);

/* Drops those that have come, and lets later ones act as usual. Does nothing for -1. */
void signals_release(int fd);

/* Ends the process by that signal, without a core dump. */
void signals_die_by(int number);

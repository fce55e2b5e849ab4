#include "capture/target/signals.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

static sigset_t caught_signals(void)
{
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGUSR2);
	/* A blocked signal arrives even if it is ignored, which would defeat nohup. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	return set;
}

int signals_catch(void)
{
	sigset_t set = caught_signals();

	signal(SIGCHLD, SIG_DFL); /* if it is ignored, there is no exit status to be had */
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGUSR2, SIG_IGN); /* scripts send it to perf, which goes on */
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

int signals_take(int fd)
{
	return signals_take_with_switch(fd, &(bool){ false });
}

int signals_take_with_switch(int fd, bool *asks_to_switch)
{
	struct signalfd_siginfo taken;
	int stop = 0;

	while (read(fd, &taken, sizeof taken) == sizeof taken)
		if (taken.ssi_signo == SIGUSR2)
			*asks_to_switch = true;
		else if (taken.ssi_signo != SIGCHLD)
			stop = (int)taken.ssi_signo;
	return stop;
}

void signals_release(int fd)
{
	sigset_t set = caught_signals();

	if (fd < 0)
		return;
	signals_take(fd);
	close(fd);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
}

void signals_die_by(int number)
{
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	raise(number);
}

// SPDX-License-Identifier: MIT
#include "base/signals.h"

sigset_t ending_signals(void)
{
	static const int all[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };
	struct sigaction action;
	sigset_t ending;

	sigemptyset(&ending);
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
		if (!sigaction(all[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&ending, all[i]);
	return ending;
}

bool ending_signal_is_pending(void)
{
	sigset_t ending = ending_signals(), pending;

	sigpending(&pending);
	sigandset(&pending, &pending, &ending);
	return !sigisemptyset(&pending);
}

static sigset_t only(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	return set;
}

sigset_t block_signal(int number)
{
	sigset_t blocked = only(number), old;

	pthread_sigmask(SIG_BLOCK, &blocked, &old);
	return old;
}

void restore_mask_without_sigpipe(const sigset_t *mask)
{
	static const struct timespec no_wait;
	sigset_t broken_pipe = only(SIGPIPE);

	sigtimedwait(&broken_pipe, NULL, &no_wait);
	pthread_sigmask(SIG_SETMASK, mask, NULL);
}

GThread *thread_without_signals(const char *name, GThreadFunc function, void *data)
{
	sigset_t all, old;
	GThread *thread;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	thread = g_thread_new(name, function, data);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return thread;
}

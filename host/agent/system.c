// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/random.h>
#include <net/if.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
#include "agent/fail.h"
#include "agent/job.h"
#include "agent/network.h"
#include "agent/protocol.h"
#include "agent/sysctl.h"
#include "agent/system.h"

#define PORTS "/sys/class/virtio-ports"

void load_modules(void)
{
	for (char *record = NULL; (record = job_next(JOB_MODULE, record));) {
		bool optional = record[0] == '-';
		const char *file = record + optional;
		int fd = must(open(file, O_RDONLY), "open %s", file);

		if (syscall(SYS_finit_module, fd, "", 0) && errno != EEXIST && !optional)
			must(-1, "load the module %s", file);
		close(fd);
		unlink(file);
	}
}

static bool file_holds(const char *path, const char *text)
{
	char content[64] = "";
	int fd = open(path, O_RDONLY);
	bool same = fd >= 0 && read(fd, content, sizeof(content) - 1) > 0 && !strcmp(content, text);

	if (fd >= 0)
		close(fd);
	return same;
}

static int try_host_port(void)
{
	char path[PATH_MAX];
	glob_t ports;
	int fd = -1;

	if (glob(PORTS "/*", 0, NULL, &ports))
		return -1;
	for (size_t i = 0; i < ports.gl_pathc && fd < 0; i++) {
		snprintf(path, sizeof(path), "%s/name", ports.gl_pathv[i]);
		if (!file_holds(path, AGENT_PORT "\n"))
			continue;
		snprintf(path, sizeof(path), "/dev/%s", basename(ports.gl_pathv[i]));
		fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	}
	globfree(&ports);
	return fd;
}

/* The port appears, gets its name and connects in three steps, none of which can be waited on. */
int open_host_port(void)
{
	struct pollfd port = { .events = POLLOUT };

	if (access(PORTS, F_OK))
		fail("the guest's kernel has no virtio_console driver; " KERNEL_ADVICE);
	while ((port.fd = try_host_port()) < 0)
		usleep(1000);
	while (poll(&port, 1, -1) < 0 || port.revents & POLLHUP)
		usleep(1000);
	return port.fd;
}

static void raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = must(socket(AF_UNIX, SOCK_DGRAM, 0), "make a socket");

	must(ioctl(fd, SIOCSIFFLAGS, &request), "bring up the loopback interface");
	close(fd);
}

/* On a CPU without RDRAND, the first getrandom() would otherwise stall. */
static void seed_random(void)
{
	const char *seed = job_text(JOB_SEED);
	int bits = 4 * (int)strlen(seed);
	int fd = must(open("/dev/urandom", O_WRONLY), "open /dev/urandom");

	must(write(fd, seed, strlen(seed)), "seed the random generator");
	must(ioctl(fd, RNDADDTOENTCNT, &bits), "credit the random seed");
	/* A resumed guest would otherwise go on with the numbers of every other. */
	must(ioctl(fd, RNDRESEEDCRNG), "reseed the random generator");
	close(fd);
}

static bool set_number(const char *path, unsigned long number)
{
	int fd = open(path, O_WRONLY);
	bool done = fd >= 0 && dprintf(fd, "%lu\n", number) > 0;

	if (fd >= 0)
		close(fd);
	return done;
}

static void choose_pids(void)
{
	if (job_next(JOB_LAST_PID, NULL) &&
	    !(set_number("/proc/sys/kernel/pid_max", MAX_PID) &&
	      set_number("/proc/sys/kernel/ns_last_pid", job_number(JOB_LAST_PID))))
		fail("the guest's kernel cannot keep its process ids apart from other guests' (%s); it needs CONFIG_CHECKPOINT_RESTORE",
		     strerror(errno));
}

const char *process_status(int proc, pid_t pid, char text[STATUS_SIZE])
{
	const char *name_end = NULL;
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "%d/stat", pid);
	memset(text, 0, STATUS_SIZE);
	fd = openat(proc, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return "";
	if (read(fd, text, STATUS_SIZE - 1) > 0)
		name_end = strrchr(text, ')');
	close(fd);
	return name_end ? name_end + strlen(") ") : "";
}

pthread_t start_thread(void *(*function)(void *), void *argument)
{
	sigset_t all, old;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	errno = pthread_create(&thread, NULL, function, argument);
	must(errno ? -1 : 0, "start a thread");
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return thread;
}

void configure_system(void)
{
	const char *hostname = job_text(JOB_HOSTNAME);

	must(sethostname(hostname, strlen(hostname)), "set the host name");
	raise_loopback();
	join_network();
	seed_random();
	choose_pids();
	for (char *setting = NULL; (setting = job_next(JOB_SYSCTL, setting));)
		apply_sysctl(setting);
}

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* /proc/stat has it only in hundredths of a second. */
uint64_t idle_ns(void)
{
	FILE *timers = job_next(JOB_HOME, NULL) ? fopen("/proc/timer_list", "re") : NULL;
	uint64_t ns = 0;
	char line[128];

	while (timers && !ns && fgets(line, sizeof(line), timers))
		if (strstr(line, ".idle_sleeptime") && strchr(line, ':'))
			ns = strtoull(strchr(line, ':') + 1, NULL, 10);
	if (timers)
		fclose(timers);
	return ns;
}

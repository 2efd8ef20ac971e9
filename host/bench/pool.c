// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>
#include "base/paths.h"
#include "bench/pool.h"
#include "vm/memory-size.h"

/* Beside its guest's memory, QEMU takes about so much. */
#define QEMU_MIB 512

enum {
	REPORT = STDERR_FILENO + 1,
	FILES
};

struct child {
	pid_t pid; /* 0 for none */
	struct trial *trial;
	int files[FILES]; /* its three streams, and its report */
};

unsigned int pool_default_jobs(const struct vm_config *config)
{
	guint64 fitting =
		memory_mib_available() / ((config->memory_mib ?: FIXED_MEMORY_MIB) + QEMU_MIB);

	return CLAMP(fitting, 1, g_get_num_processors());
}

static void be_child(const struct pool *pool, const struct child *child, pid_t parent)
{
	g_autoptr(json_object) report = NULL;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		pool->leave(EXIT_VPMU_FAILED);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(child->files[fd], fd);
	report = trial_run(child->trial);
	pool->leave(json_object_to_fd(child->files[REPORT], report, 0) ? EXIT_VPMU_FAILED : 0);
}

static void close_files(const struct child *child)
{
	for (int i = 0; i < FILES; i++)
		if (child->files[i] >= 0)
			close(child->files[i]);
}

static bool open_files(struct child *child, GError **error)
{
	const char *input = child->trial->input ?: "/dev/null";

	child->files[STDIN_FILENO] = open(input, O_RDONLY | O_CLOEXEC);
	if (child->files[STDIN_FILENO] < 0)
		return fail_with(error, "cannot read the input '%s': %s", input, g_strerror(errno));
	for (int i = STDOUT_FILENO; i < FILES; i++) {
		child->files[i] = memory_file("trial", error);
		if (child->files[i] < 0)
			return false;
	}
	return true;
}

static bool start(const struct pool *pool, struct child *child, struct trial *trial)
{
	g_autoptr(GError) error = NULL;
	pid_t parent = getpid();

	*child = (struct child){ 0, trial, { -1, -1, -1, -1 } };
	if (open_files(child, &error)) {
		child->pid = fork();
		if (!child->pid)
			be_child(pool, child, parent);
		if (call_succeeded(child->pid, "start a process", &error))
			return true;
	}
	child->pid = 0;
	trial->error = g_strdup(error->message);
	close_files(child);
	return false;
}

/* A harness prints its results last. */
static GString *end_of(int file)
{
	off_t size = lseek(file, 0, SEEK_END), length = MIN(size, MAX_RESULTS);
	GString *text = g_string_set_size(g_string_new(NULL), length);
	ssize_t got = pread(file, text->str, length, size - length);

	return g_string_truncate(text, MAX(got, 0));
}

static void finish(struct child *child, int status)
{
	struct trial *trial = child->trial;
	g_autofree guchar *results = NULL;
	gsize size;

	lseek(child->files[REPORT], 0, SEEK_SET);
	trial->report = status ? NULL : json_object_from_fd(child->files[REPORT]);
	trial->status = trial->report ? (int)json_count(trial->report, "status") : STATUS_FAILED;
	trial->error = g_strdup(trial->report ? json_text(trial->report, "error") :
						"vpmu's own process for it has died");
	trial->out = end_of(child->files[STDOUT_FILENO]);
	trial->err = end_of(child->files[STDERR_FILENO]);
	results = g_base64_decode(json_text(trial->report, "results") ?: "", &size);
	trial->results = g_string_new_len((char *)results, (gssize)size);
	close_files(child);
	child->pid = 0;
}

/* Returns whether it was one of ours. */
static bool await_any(struct child *children, unsigned int count)
{
	int status = 0;
	pid_t pid = wait(&status);

	for (unsigned int i = 0; i < count; i++) {
		if (children[i].pid == pid) {
			finish(&children[i], status);
			return true;
		}
	}
	return false;
}

void pool_run(const struct pool *pool, const GPtrArray *trials)
{
	struct child *children = g_new0(struct child, pool->jobs);
	unsigned int started = 0, done = 0;

	/* If our parent left it ignored, there would be no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	fflush(NULL);
	while (done < trials->len) {
		for (unsigned int i = 0; i < pool->jobs && started < trials->len; i++)
			if (!children[i].pid)
				done += !start(pool, &children[i], trials->pdata[started++]);
		if (pool->on_progress)
			pool->on_progress(done, trials->len);
		if (done < started)
			done += await_any(children, pool->jobs);
	}
	if (pool->on_progress && done)
		pool->on_progress(done, trials->len);
	g_free(children);
}

// SPDX-License-Identifier: MIT
#include <unistd.h>
#include "base/error.h"
#include "vm/absent-events.h"
#include "vm/initramfs.h"
#include "vm/job.h"
#include "vm/kernel-args.h"
#include "vm/linux-machine.h"
#include "vm/mounts.h"
#include "vm/network.h"
#include "vm/pids.h"

/* In the form that the device's properties take. */
static char *path_list(const GPtrArray *paths)
{
	GString *list = g_string_new(NULL);

	for (guint i = 0; i < paths->len; i++)
		g_string_append_uri_escaped(g_string_append(list, i ? ":" : ""), paths->pdata[i],
					    "/", FALSE);
	return g_string_free(list, FALSE);
}

static void export_files(struct qemu *qemu, struct shares shares)
{
	g_autofree char *views = path_list(shares.views), *writable = path_list(shares.writable);
	g_autofree char *overlaid = path_list(shares.overlaid);

	qemu_option(qemu->args, "-device",
		    "vpmu-files-pci,id=files,views=%s,writable=%s,overlaid=%s,repeatable=%s", views,
		    writable, overlaid, qemu->config->deterministic ? "on" : "off");
	for (guint view = 1; view < shares.views->len; view++)
		qemu_option(qemu->args, "-device", "vpmu-files-pci,first=files,view=%u", view);
}

static bool load_kernel(struct qemu *qemu, const struct kernel *kernel, GString *job,
			const GString *input, GError **error)
{
	g_autofree char *command_line = kernel_command_line(qemu->config, error);
	int initramfs = command_line ? initramfs_create(kernel, job, input, error) : -1;

	if (initramfs < 0)
		return false;
	qemu_inherit(qemu, initramfs);
	qemu_option(qemu->args, "-kernel", "%s", kernel->image);
	qemu_option(qemu->args, "-initrd", "/proc/self/fd/%d", initramfs);
	qemu_option(qemu->args, "-append", "%s", command_line);
	return true;
}

/* A guest that has a snapshot, or is to get one, boots without its job. */
static bool choose_start(struct linux_machine *machine, GString *job, const GString *input,
			 unsigned int views, GError **error)
{
	struct qemu *qemu = &machine->qemu;
	g_autoptr(GString) first_job = g_string_new(NULL);
	uint32_t size = GUINT32_TO_LE(job->len);
	g_auto(Kernel) kernel = { 0 };

	if (!kernel_find(&kernel, qemu->architecture, qemu->config->kernel, error))
		return false;
	kernel_add_extras(&kernel, qemu->config);
	machine->snapshot = snapshot_prepare(qemu, &kernel, views);
	if (machine->snapshot) {
		machine->unsent_job = g_string_new_len((char *)&size, sizeof(size));
		g_string_append_len(machine->unsent_job, job->str, (gssize)job->len);
		job_add(first_job, JOB_LATER, "%s", "");
		job = first_job;
	}
	if (!(machine->snapshot && machine->snapshot->resumed) &&
	    !job_refuse_absent_events(job, qemu->config, &kernel, error))
		return false;
	return load_kernel(qemu, &kernel, job, input, error);
}

/* A repeatable run takes all of its input along, as *@input. */
static bool add_stdio(struct linux_machine *machine, GString *job, GString **input, GError **error)
{
	const struct vm_config *config = machine->qemu.config;

	if (config->deterministic) {
		*input = terminal_bypass(&machine->terminal, config->memory_mib << 20 >> 2, error);
		if (!*input)
			return false;
	} else {
		terminal_inspect(&machine->terminal);
	}
	job_add(job, JOB_STDIO, "%s", machine->terminal.kinds);
	return true;
}

static bool add_channels(struct linux_machine *machine, GError **error)
{
	struct qemu *qemu = &machine->qemu;
	int console = qemu_add_channel(qemu, "console", error);

	if (console < 0)
		return false;
	log_open(&machine->console, console, qemu->config->verbose ? "" : NULL);
	qemu_option(qemu->args, "-serial", "chardev:console");
	machine->agent = qemu_add_channel(qemu, "agent", error);
	qemu_option(qemu->args, "-device", "virtio-serial-pci,max_ports=2");
	qemu_option(qemu->args, "-device", "virtserialport,chardev=agent,name=" AGENT_PORT);
	return machine->agent >= 0;
}

bool linux_machine_build(struct linux_machine *machine, const struct vm_config *config,
			 char *const *command, GError **error)
{
	g_auto(GStrv) env = job_environment(config);
	g_autoptr(GString) job = NULL, input = NULL;
	struct qemu *qemu = &machine->qemu;
	g_auto(Shares) shares = { 0 };

	*machine = (struct linux_machine){ .agent = -1, .pids = -1 };
	if (!qemu_init(qemu, config, error))
		return false;
	if (config->memory_mib < qemu->architecture->least_linux_mib)
		return fail_with(error, "Linux needs more memory; give --mem %uM or more",
				 qemu->architecture->least_linux_mib);
	job = job_new(config, command, env, error);
	if (!job || !job_add_mounts(job, config, env, &shares, error) ||
	    !add_stdio(machine, job, &input, error))
		return false;
	if (!config->deterministic)
		machine->pids = job_add_pids(job);
	export_files(qemu, shares);
	return network_add(qemu, job, error) &&
	       choose_start(machine, job, input, shares.views->len, error) &&
	       add_channels(machine, error);
}

void linux_machine_free(struct linux_machine *machine)
{
	if (machine->pids >= 0)
		close(machine->pids);
	if (machine->agent >= 0)
		close(machine->agent);
	snapshot_free(machine->snapshot);
	if (machine->unsent_job)
		g_string_free(machine->unsent_job, TRUE);
	log_free(&machine->console);
	qemu_free(&machine->qemu);
}

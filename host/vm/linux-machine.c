// SPDX-License-Identifier: MIT
#include <sys/uio.h>
#include <unistd.h>
#include "base/error.h"
#include "base/paths.h"
#include "vm/absent-events.h"
#include "vm/initramfs.h"
#include "vm/job.h"
#include "vm/kernel-args.h"
#include "vm/lent-perf.h"
#include "vm/linux-machine.h"
#include "vm/kvm-host.h"
#include "vm/mounts.h"
#include "vm/network.h"
#include "vm/neutral.h"
#include "vm/observer.h"
#include "vm/pids.h"

/* Linkers and malloc() move things by 16 bytes, so three steps give each other place in a line. */
#define SKEW_STEP (1024 + 16)

/* In the form that the device's properties take. */
static char *path_list(const GPtrArray *paths)
{
	GString *list = g_string_new(NULL);

	for (guint i = 0; i < paths->len; i++)
		g_string_append_uri_escaped(g_string_append(list, i ? ":" : ""), paths->pdata[i],
					    "/", FALSE);
	return g_string_free(list, FALSE);
}

/* Returns a file in memory, as JOB_FILE describes it, or -1. */
static int pack_job(const GString *job, const GString *input, GError **error)
{
	uint64_t size = job->len;
	struct iovec parts[] = { { &size, sizeof(size) },
				 { job->str, job->len },
				 { input ? input->str : NULL, input ? input->len : 0 } };
	int fd = memory_file("job", error);

	if (fd < 0 || pwritev(fd, parts, G_N_ELEMENTS(parts), 0) ==
			      (ssize_t)(sizeof(size) + size + parts[2].iov_len))
		return fd;
	fail_with(error,
		  "cannot store the guest's job; check the host's free memory and 'ulimit -f'");
	close(fd);
	return -1;
}

static bool add_neutral_files(struct linux_machine *machine, GString *device, GError **error)
{
	const struct vm_config *config = machine->qemu.config;

	machine->programs = memory_file("programs", error);
	if (machine->programs < 0)
		return false;
	g_string_append_uri_escaped(g_string_append(device, ",checkout="), config->checkout, "/",
				    FALSE);
	g_string_append_printf(device, ",owner=%u,programs=%d", neutral_user(config),
			       qemu_inherit(&machine->qemu, dup(machine->programs)));
	g_string_append_printf(device, ",skew=%u", config->variation.seed * SKEW_STEP);
	if (config->clock_awaits_function)
		g_string_append(device, ",clock-awaits-function=on");
	if (config->variation.clock_rate && machine->qemu.architecture->has_ticks_of_its_own)
		g_string_append_printf(device, ",clock-rate=%u", config->variation.clock_rate);
	return true;
}

static bool export_files(struct linux_machine *machine, struct shares shares, int job,
			 GError **error)
{
	g_autofree char *views = path_list(shares.views), *writable = path_list(shares.writable);
	g_autofree char *overlaid = path_list(shares.overlaid);
	g_autoptr(GString) device = g_string_new("vpmu-files-pci,id=files");
	struct qemu *qemu = &machine->qemu;

	g_string_append_printf(device, ",views=%s,writable=%s,overlaid=%s,job=%d", views, writable,
			       overlaid, qemu_inherit(qemu, job));
	if (qemu->config->deterministic)
		g_string_append(device, ",repeatable=on");
	if (machine->snapshot && !machine->snapshot->resumed)
		g_string_append(device, ",pause=on");
	if (qemu->config->neutral && !add_neutral_files(machine, device, error))
		return false;
	qemu_option(qemu->args, "-device", "%s", device->str);
	for (guint view = 1; view < shares.views->len; view++)
		qemu_option(qemu->args, "-device", "vpmu-files-pci,first=files,view=%u", view);
	return true;
}

static bool load_kernel(struct qemu *qemu, const struct kernel *kernel, GString *job,
			GError **error)
{
	g_autofree char *command_line = kernel_command_line(qemu->config, error);
	int initramfs = command_line ? initramfs_create(kernel, job, error) : -1;

	if (initramfs < 0)
		return false;
	qemu_option(qemu->args, "-kernel", "%s", kernel->image);
	qemu_option(qemu->args, "-initrd", "/proc/self/fd/%d", qemu_inherit(qemu, initramfs));
	qemu_option(qemu->args, "-append", "%s", command_line);
	return true;
}

static bool add_boot(struct linux_machine *machine, unsigned int views, GError **error)
{
	struct qemu *qemu = &machine->qemu;
	const struct vm_config *config = qemu->config;
	g_autoptr(GString) job = g_string_new(NULL);
	g_auto(Kernel) kernel = { 0 };

	if (!kernel_find(&kernel, qemu->architecture, config->kernel, error))
		return false;
	kernel_add_extras(&kernel, config);
	machine->snapshot = snapshot_prepare(qemu, &kernel, views);
	/* A repeatable run boots as its snapshot did. */
	if (machine->snapshot || config->deterministic ||
	    (config->observer && config->observer->needs_symbols))
		job_add(job, JOB_SYMBOLS, "%s", "");
	if (!(machine->snapshot && machine->snapshot->resumed) &&
	    !job_refuse_absent_events(job, config, &kernel, error))
		return false;
	return load_kernel(qemu, &kernel, job, error);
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
	g_autofree char *lent = NULL;
	g_auto(GStrv) env = lend_perf(config, command, job_environment(config), &lent);
	g_autoptr(GString) job = NULL, input = NULL;
	struct qemu *qemu = &machine->qemu;
	g_auto(Shares) shares = { 0 };
	int packed;

	*machine = (struct linux_machine){ .agent = -1, .pids = -1, .programs = -1 };
	if (!qemu_init(qemu, config, error))
		return false;
	if (config->memory_mib < qemu->architecture->least_linux_mib)
		return fail_with(error, "Linux needs more memory; give --mem %uM or more",
				 qemu->architecture->least_linux_mib);
	if (config->kvm && !check_kvm_for_linux(error))
		return false;
	job = job_new(config, command, env, error);
	if (!job || !job_add_mounts(job, config, env, lent, &shares, error) ||
	    !add_stdio(machine, job, &input, error))
		return false;
	if (!config->deterministic)
		machine->pids = job_add_pids(job);
	if (!network_add(qemu, job, error) || !add_boot(machine, shares.views->len, error))
		return false;
	packed = pack_job(job, input, error);
	return packed >= 0 && export_files(machine, shares, packed, error) &&
	       add_channels(machine, error);
}

void linux_machine_free(struct linux_machine *machine)
{
	if (machine->pids >= 0)
		close(machine->pids);
	if (machine->agent >= 0)
		close(machine->agent);
	snapshot_free(machine->snapshot);
	if (machine->programs >= 0)
		close(machine->programs);
	log_free(&machine->console);
	qemu_free(&machine->qemu);
}

// SPDX-License-Identifier: MIT
#include <errno.h>
#include <unistd.h>
#include <vpmu/host-source.h>
#include <vpmu/sched.h>
#include "cli/print.h"
#include "cli/vm-options.h"
#include "vm/kvm-counting.h"
#include "vm/network.h"
#include "vm/neutral.h"

/* More would need x2APIC. */
#define MAX_CPUS 255
#define MAX_WARMUPS 1000
#define MIN_MEMORY_MIB 16
#define MAX_MEMORY_MIB (UINT64_C(1) << 20)

static struct vm_config *vm(void *target)
{
	return target;
}

static void set_pmu(void *target, const char *value)
{
	struct vm_config *config = target;

	config->pmu_is_chosen = true;
	config->kvms_pmu = !g_ascii_strcasecmp(value, "host");
	config->pmu =
		config->kvms_pmu || !g_ascii_strcasecmp(value, "off") ? NULL : find_pmu(value);
}

static void set_accel(void *target, const char *value)
{
	vm(target)->kvm = g_str_equal(value, "kvm");
	if (!vm(target)->kvm && !g_str_equal(value, "tcg"))
		die("unknown accelerator '%s'; choose tcg or kvm", value);
}

static void set_source(void *target, const char *value)
{
	enum vpmu_host_source_kind *kind = &vm(target)->source;
	const char *name;

	for (*kind = 0; (name = vpmu_host_source_name(*kind)) && !g_str_equal(name, value);)
		++*kind;
	if (!name)
		die("unknown source '%s'; choose auto, perf or clock", value);
	strings_add(vm(target)->kvm_properties, "vpmu-source=%s", value);
}

static void set_event_filter(void *target, const char *value)
{
	vm(target)->event_filter = value;
	strings_add(vm(target)->kvm_properties, "vpmu-filter=%s", value);
}

static void set_smt(void *target, const char *value)
{
	struct vpmu_error error;

	if (!vpmu_smt_policy_find(value, &vm(target)->smt_policy, &error))
		die("%s", error.message);
	strings_add(vm(target)->kvm_properties, "vpmu-smt=%s", value);
}

static void set_smp(void *target, const char *value)
{
	vm(target)->cpus = parse_number("--smp", value, 1, MAX_CPUS);
}

static void set_threads(void *target, const char *value)
{
	vm(target)->threads = parse_number("--threads", value, 1, MAX_CPUS);
}

static void set_memory(void *target, const char *value)
{
	char *unit;
	guint64 number = g_ascii_strtoull(value, &unit, 10);
	guint64 scale = g_ascii_strcasecmp(unit, "G") ? 1 : 1024;
	bool known_unit = !*unit || scale > 1 || !g_ascii_strcasecmp(unit, "M");

	if (!g_ascii_isdigit(*value) || !known_unit || number > MAX_MEMORY_MIB / scale ||
	    number * scale < MIN_MEMORY_MIB)
		die("bad --mem '%s'; give a size from 16M to 1024G, such as 512M or 4G", value);
	vm(target)->memory_mib = number * scale;
}

static void add_kernel_args(void *target, const char *value)
{
	strings_add(vm(target)->kernel_args, "%s", value);
}

static void set_strict_events(void *target, const char *value G_GNUC_UNUSED)
{
	vm(target)->strict_events = true;
}

static void add_quirk(void *target, const char *value)
{
	strings_add(vm(target)->quirks, "%s", value);
}

static void add_geometry(void *target, const char *value)
{
	strings_add(vm(target)->core.changes, "%s", value);
}

static void set_core(void *target, const char *value)
{
	vm(target)->core.name = value;
}

static void set_cold_boot(void *target, const char *value G_GNUC_UNUSED)
{
	vm(target)->cold_boot = true;
}

static void set_icount(void *target, const char *value G_GNUC_UNUSED)
{
	vm(target)->icount = true;
}

static void set_deterministic(void *target, const char *value G_GNUC_UNUSED)
{
	vm(target)->deterministic = vm(target)->icount = true;
}

static void set_clock(void *target, const char *value)
{
	if (g_ascii_strcasecmp(value, "model"))
		die("unknown clock '%s'; the one choice is 'model'", value);
	set_deterministic(target, NULL);
	vm(target)->model_clock = true;
}

static void set_control_socket(void *target, const char *value)
{
	vm(target)->control_socket = value;
}

static void set_warmups(void *target, const char *value)
{
	vm(target)->warmups = parse_number("--warmup", value, 0, MAX_WARMUPS);
}

static void add_qemu_arg(void *target, const char *value)
{
	strings_add(vm(target)->qemu_args, "%s", value);
}

static void set_verbose(void *target, const char *value G_GNUC_UNUSED)
{
	vm(target)->verbose = true;
}

static void set_kernel(void *target, const char *value)
{
	vm(target)->kernel = value;
}

static void add_directory(GPtrArray *list, const char *option, const char *value)
{
	g_autofree char *as_directory = g_strconcat(value, "/", NULL);
	g_autofree char *path = realpath(*value ? as_directory : value, NULL);

	if (!path || access(path, R_OK | X_OK))
		die("%s '%s': %s; name a directory that you can read", option, value,
		    g_strerror(errno));
	strings_add(list, "%s", path);
}

static void add_writable(void *target, const char *value)
{
	add_directory(vm(target)->writable, "--rw", value);
}

static void add_throwaway(void *target, const char *value)
{
	add_directory(vm(target)->throwaway, "--throwaway", value);
}

static void set_neutral(void *target, const char *value G_GNUC_UNUSED)
{
	set_deterministic(target, NULL);
	vm(target)->neutral = true;
}

static void set_checkout(void *target, const char *value)
{
	g_autoptr(GPtrArray) given = strings_new();

	add_directory(given, "--checkout", value);
	set_neutral(target, NULL);
	g_free(vm(target)->checkout);
	vm(target)->checkout = g_strdup(given->pdata[0]);
}

static void add_assignment(GPtrArray *list, const char *option, const char *value)
{
	if (*value == '=' || !strchr(value, '='))
		die("bad %s '%s'; write it as NAME=VALUE", option, value);
	strings_add(list, "%s", value);
}

static void add_env(void *target, const char *value)
{
	add_assignment(vm(target)->env, "--env", value);
}

static void add_sysctl(void *target, const char *value)
{
	add_assignment(vm(target)->sysctls, "--sysctl", value);
}

static void set_zero_absent_events(void *target, const char *value G_GNUC_UNUSED)
{
	vm(target)->zero_absent_events = true;
}

static void set_root(void *target, const char *value G_GNUC_UNUSED)
{
	vm(target)->root = true;
}

static void set_network(void *target, const char *value G_GNUC_UNUSED)
{
	vm(target)->network = true;
}

static void add_published(void *target, const char *value)
{
	GError *error = NULL;

	if (!network_publish(vm(target), value, &error))
		die_of(error);
}

const struct cli_option vm_options[] = {
	{ "pmu", "NAME|host|off", set_pmu,
	  "the PMU, and a CPU for it; host is KVM's own (" DEFAULT_PMU ")", 0 },
	{ "accel", "tcg|kvm", set_accel, "the accelerator (tcg)", 0 },
	{ "source", "NAME", set_source, "under KVM, count with perf or by the clock (auto)", 0 },
	{ "event-filter", "LIST", set_event_filter, "under KVM, what the guest may count", 0 },
	{ "smt", "POLICY", set_smt, "under KVM: per-thread, split or exclusive (per-thread)", 0 },
	{ "smp", "N", set_smp, "the number of vCPUs (one core)", 0 },
	{ "threads", "N", set_threads, "vCPUs in each core (1)", 0 },
	{ "mem", "SIZE", set_memory, "memory, such as 512M (up to 4G for a command, or 1G)", 0 },
	{ "append", "TEXT", add_kernel_args, "add to the kernel's command line", 0 },
	{ "strict-events", NULL, set_strict_events, "fail if the guest uses an absent event", 0 },
	{ "quirk", "NAME", add_quirk, "make the PMU misbehave; see 'vpmu list quirks'", 0 },
	{ "core", "NAME|FILE", set_core, "what times it; see 'vpmu list cores' (the PMU's own)",
	  0 },
	{ "geometry", "PART=SHAPE", add_geometry, "as l1d=64K/4; see 'vpmu list geometry'", 0 },
	{ "icount", NULL, set_icount, "make guest time follow instructions, 1 ns each", 0 },
	{ "deterministic", NULL, set_deterministic, "make every run the same, on one vCPU", 0 },
	{ "clock", "model", set_clock, "the same, with time that follows the modelled cycles", 0 },
	{ "monitor", "SOCKET", set_control_socket, "make a control socket, for --attach", 0 },
	{ "qemu-arg", "ARG", add_qemu_arg, "pass one more argument to QEMU", 0 },
	{ "verbose", NULL, set_verbose, "show boot messages and QEMU's own", 'v' },
	{ 0 },
};

const struct cli_option linux_options[] = {
	{ "kernel", "FILE", set_kernel, "a kernel, or Debian's 6.1 or 6.12 (" DEFAULT_KERNEL ")",
	  0 },
	{ "rw", "DIR", add_writable, "make a directory writable, like the working one", 0 },
	{ "throwaway", "DIR", add_throwaway, "let writes there succeed, and throw them away", 0 },
	{ "env", "K=V", add_env, "set an environment variable", 0 },
	{ "sysctl", "K=V", add_sysctl, "set a kernel parameter; applied in order", 0 },
	{ "root", NULL, set_root, "be root in the guest", 0 },
	{ "zero-absent-events", NULL, set_zero_absent_events, "let absent events open, and count 0",
	  0 },
	{ "net", NULL, set_network, "give the guest a network, through the host's", 0 },
	{ "publish", "[HOST-PORT:]PORT", add_published, "forward a TCP port of the host's loopback",
	  0 },
	{ "cold-boot", NULL, set_cold_boot, "boot the kernel, and do not resume a snapshot", 0 },
	{ "neutral", NULL, set_neutral, "run the same for any user, and in any checkout", 0 },
	{ "checkout", "DIR", set_checkout, "the same, with this top of the project (where .git is)",
	  0 },
	{ "warmup", "N", set_warmups, "first run the command N times, unseen", 0 },
	{ 0 },
};

void refuse_linux_options(const struct vm_config *config)
{
	if (config->root || config->writable->len || config->throwaway->len || config->env->len ||
	    config->sysctls->len || config->warmups || config->cold_boot || config->network ||
	    config->zero_absent_events || config->neutral ||
	    !g_str_equal(config->kernel, DEFAULT_KERNEL))
		die("--kernel, --rw, --throwaway, --env, --sysctl, --warmup, --cold-boot, --net, --publish, --zero-absent-events, --neutral, --checkout and --root are for a command; leave them out with --boot");
}

void vm_options_check(struct vm_config *config, char *const *command)
{
	GError *error = NULL;

	if ((config->neutral && !neutral_settle(config, command, ".", &error)) ||
	    !vm_config_check(config, &error))
		die_of(error);
	/* An image may be written for the default PMU. */
	if (command)
		fall_back_on_kvms_pmu(config);
}

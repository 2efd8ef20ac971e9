// SPDX-License-Identifier: MIT
/* The monitor outlasts any client and any guest. The input is both the requests and the memory. */
#include <assert.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <vpmu/tally.h>

#include "arch/power/layout.h"
#include "monitor/protocol.h"

#define STEPS 8
#define VISITS 64
#define KERNEL (VPMU_IN_KERNEL | VPMU_IN_HOST | VPMU_IN_TASK)

/* The first byte says how far a well-behaved client gets before the rest is sent. */
#define GREETS (1u << 0)
#define DESCRIBES (1u << 1)
#define SAMPLES (1u << 2)
#define IN_USER_MODE (1u << 3)
#define HELD (1u << 4)
#define ON_POWER (1u << 5)
#define TAKES_CENSUS (1u << 6)
#define HAS_SCOPE (1u << 7)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct guest {
	const uint8_t *data;
	size_t size;
	unsigned int reads_left; /* the monitor's own bounds are too generous for a fuzzer's pace */
	struct vpmu_tally *tally;
	struct vpmu_monitor *monitor;
	struct vpmu_monitor_cpu *cpu;
	int client;
	bool logs_visits;
	unsigned int stop_count;
	struct vpmu_watch watch;
};

static void fill(const struct guest *guest, uint64_t address, void *data, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		size_t at = (address + done) % guest->size;

		part = guest->size - at < size - done ? guest->size - at : size - done;
		memcpy((char *)data + done, guest->data + at, part);
	}
}

static bool read_memory(void *opaque, uint64_t address, void *data, size_t size)
{
	struct guest *guest = opaque;

	assert(address % GUEST_PAGE + size <= GUEST_PAGE);
	if (!guest->reads_left)
		return false;
	guest->reads_left--;
	fill(guest, address, data, size);
	return true;
}

static bool read_registers(void *opaque, struct vpmu_x86_registers *registers)
{
	const struct guest *guest = opaque;

	fill(guest, 8, registers, offsetof(struct vpmu_x86_registers, user));
	registers->user = guest->data[0] & IN_USER_MODE;
	registers->code64 = true;
	return true;
}

static bool read_power_registers(void *guest, struct vpmu_power_registers *registers)
{
	fill(guest, 8, registers, sizeof(*registers));
	registers->sprg1 = POWER_KERNEL_BASE + (uint16_t)registers->sprg1;
	return true;
}

static bool translate(void *guest, uint64_t address, uint64_t *physical)
{
	(void)guest;
	*physical = address;
	return true;
}

static uint64_t read_clock(void *guest)
{
	return ((struct guest *)guest)->reads_left;
}

/* Every step updates anyway. */
static void request_update(void *guest)
{
	(void)guest;
}

static void set_probes(void *opaque, const uint64_t *addresses, unsigned int count)
{
	(void)opaque;
	assert(addresses && (count == PROBES || count == PROBE_MAP));
}

static struct vpmu_culprit find_culprit(void *guest, bool of_cycles, uint32_t random)
{
	(void)guest;
	return (struct vpmu_culprit){ random, of_cycles };
}

static void log_visits(void *guest, const struct vpmu_visit_request *request)
{
	((struct guest *)guest)->logs_visits = request;
}

static void set_stops(void *guest, const struct vpmu_stop *stops, unsigned int count)
{
	assert(stops || !count);
	((struct guest *)guest)->stop_count = count;
}

static struct vpmu_watch *find_watch(void *guest)
{
	return &((struct guest *)guest)->watch;
}

static void hold(void *guest)
{
	vpmu_monitor_hold(((struct guest *)guest)->monitor, 0, 0);
}

static void come_to_stop(struct guest *guest)
{
	uint8_t choice;

	fill(guest, guest->reads_left, &choice, sizeof(choice));
	vpmu_monitor_probe(guest->cpu, choice % PROBES);
	if (guest->stop_count)
		vpmu_emulator_stopped(guest->cpu, choice / PROBES % guest->stop_count);
}

/* Their addresses and stack pointers are few, so that returns meet their calls. */
static void visit(struct guest *guest)
{
	static const uint64_t amounts[VISITS * CONTROL_MAX_ROW];
	struct vpmu_visit visits[VISITS];

	fill(guest, guest->reads_left, visits, sizeof(visits));
	for (size_t i = 0; i < VISITS; i++) {
		visits[i].pc %= 32;
		visits[i].sp = visits[i].sp % 8 * 8 << visits[i].sp % 2 * 12;
	}
	vpmu_emulator_visited(guest->cpu, visits, VISITS, amounts);
	vpmu_monitor_probe(guest->cpu, visits->pc % PROBES);
}

static void step(struct guest *guest)
{
	static char replies[1 << 18];

	vpmu_monitor_dispatch(guest->monitor);
	vpmu_monitor_update(guest->cpu);
	vpmu_monitor_dispatch(guest->monitor);
	vpmu_tally_add(guest->tally, KERNEL, VPMU_EVENT_INSTRUCTIONS, CONTROL_LEAST_PERIOD);
	vpmu_tally_expire(guest->tally);
	if (guest->logs_visits)
		visit(guest);
	if (guest->data[0] & HAS_SCOPE)
		come_to_stop(guest);
	while (recv(guest->client, replies, sizeof(replies), MSG_DONTWAIT) > 0)
		continue;
}

static void ask(struct guest *guest, enum control_type type, const void *request, uint32_t size)
{
	send(guest->client, &(struct control_header){ type, size }, 8, MSG_NOSIGNAL);
	send(guest->client, request, size, MSG_NOSIGNAL);
	step(guest);
}

static void behave(struct guest *guest)
{
	struct control_hello hello = { CONTROL_MAGIC, CONTROL_VERSION };
	struct control_start start = { .flags = START_CHAINS,
				       .period = CONTROL_LEAST_PERIOD,
				       .events_at_once = 1,
				       .event_count = 1,
				       .events = { { { .set = 1 }, KERNEL } } };
	struct linux_layout layout;

	fill(guest, 256, &layout, sizeof(layout));
	fill(guest, 8 + offsetof(struct vpmu_x86_registers, lstar), &layout.anchor, 8);
	if (guest->data[0] & ON_POWER)
		layout.anchor = POWER_KERNEL_BASE;
	if (guest->data[0] & TAKES_CENSUS) {
		start.flags = START_CENSUS;
		start.period = 0;
	}
	if (guest->data[0] & HAS_SCOPE) {
		start.flags |= guest->size % 2 ? START_FUNCTION : START_REGIONS;
		fill(guest, 1, &start.pid, sizeof(start.pid));
	}
	if (guest->data[0] & HELD)
		vpmu_monitor_hold(guest->monitor, 0, 0);
	if (guest->data[0] & GREETS)
		ask(guest, CONTROL_HELLO, &hello, sizeof(hello));
	if (guest->data[0] & DESCRIBES)
		ask(guest, CONTROL_DESCRIBE, &layout, sizeof(layout));
	if (guest->data[0] & SAMPLES)
		ask(guest, CONTROL_START, &start, sizeof(start));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct vpmu_emulator_ops emulator = { find_culprit, log_visits, set_stops,
							   find_watch, hold };
	struct guest guest = { .data = data, .size = size, .reads_left = 2000 };
	struct vpmu_monitor_config config = { .size = sizeof(config),
					      .now_ns = read_clock,
					      .registers = read_registers,
					      .read_memory = read_memory,
					      .request_update = request_update,
					      .set_probes = set_probes };
	struct vpmu_monitor_cpu_config cpu = { .size = sizeof(cpu),
					       .source_ops = vpmu_tally_ops(),
					       .opaque = &guest };
	int ends[2];
	bool ready;

	if (size < 64 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		return 0;
	if (data[0] & ON_POWER) {
		config.power_registers = read_power_registers;
		config.translate = translate;
	}
	guest.client = ends[0];
	cpu.source = guest.tally = vpmu_tally_new();
	guest.monitor = vpmu_monitor_new(&config, NULL);
	guest.cpu = vpmu_monitor_add_cpu(guest.monitor, &cpu, NULL);
	ready = guest.cpu && vpmu_monitor_adopt(guest.monitor, ends[1], NULL);
	assert(ready);
	vpmu_emulator_attach(guest.cpu, &emulator, 1);

	behave(&guest);
	send(guest.client, data + 1, size - 1, MSG_NOSIGNAL);
	for (int i = 0; i < STEPS; i++)
		step(&guest);

	close(guest.client);
	vpmu_monitor_free_cpu(guest.cpu);
	vpmu_monitor_free(guest.monitor);
	vpmu_tally_free(guest.tally);
	return 0;
}

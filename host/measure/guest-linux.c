// SPDX-License-Identifier: MIT
#include <bpf/libbpf.h>
#include "arch/btf-members.h"
#include "measure/guest-linux.h"

#define MAX_BTF (64u << 20)
#define MAX_VDSO (1u << 20)
#define ADDIS_R2_MASK 0xffe00000u
#define ADDIS_R2 0x3c400000u

struct inquiry {
	struct control *control;
	const struct symbols *symbols;
	struct btf *btf;
	const char *missing; /* the first thing that the kernel needs and lacks */
};

const struct symbol *linux_symbol(const struct symbols *symbols, const char *name)
{
	for (guint i = 0; i < symbols->list->len; i++)
		if (g_str_equal(symbols_at(symbols, i)->name, name))
			return symbols_at(symbols, i);
	return NULL;
}

static uint64_t address_if_any(const struct symbols *symbols, const char *name)
{
	const struct symbol *symbol = linux_symbol(symbols, name);

	return symbol ? symbol->start : 0;
}

static uint64_t address_of(struct inquiry *inquiry, const char *name)
{
	if (!inquiry->missing && !linux_symbol(inquiry->symbols, name))
		inquiry->missing = name;
	return address_if_any(inquiry->symbols, name);
}

static uint32_t offset_of(struct inquiry *inquiry, const char *type, const char *member,
			  const char *needed_as)
{
	int64_t position = member_position(inquiry->btf, type, member);

	if (position < 0 && !inquiry->missing)
		inquiry->missing = needed_as;
	return MAX(position, 0) / 8;
}

static uint32_t page_flag(struct inquiry *inquiry, const char *name)
{
	int id = btf__find_by_name_kind(inquiry->btf, "pageflags", BTF_KIND_ENUM);
	const struct btf_type *type = id > 0 ? btf__type_by_id(inquiry->btf, id) : NULL;

	for (int i = 0; type && i < btf_vlen(type); i++) {
		if (!g_strcmp0(btf__name_by_offset(inquiry->btf, btf_enum(type)[i].name_off), name))
			return btf_enum(type)[i].val;
	}
	if (!inquiry->missing)
		inquiry->missing = name;
	return 0;
}

/* Linux 6.3 has a format of its own, with both bits, which is left to frame pointers. */
static enum orc_format orc_format(const struct btf *btf)
{
	bool end_bit = member_position(btf, "orc_entry", "end") >= 0;
	bool signal_bit = member_position(btf, "orc_entry", "signal") >= 0;

	if (end_bit == signal_bit)
		return ORC_NONE;
	return end_bit ? ORC_WITH_END_BIT : ORC_WITH_END_TYPE;
}

static void fill_in(struct inquiry *inquiry, struct linux_layout *layout)
{
	const struct symbols *symbols = inquiry->symbols;
	const struct btf_type *page = named_type(inquiry->btf, "page");

#define NEEDED(type, member) \
	layout->type##_##member = offset_of(inquiry, #type, #member, #type "." #member);
#define OPTIONAL(type, member) layout->type##_##member = offset_of(inquiry, #type, #member, NULL);
	LINUX_MEMBERS(NEEDED)
	LINUX_OPTIONAL_MEMBERS(OPTIONAL)
	layout->page_struct_size = page ? page->size : 0;
	layout->page_uptodate_bit = page_flag(inquiry, "PG_uptodate");
	layout->text_start = address_of(inquiry, "_stext");
	layout->text_end =
		MAX(address_of(inquiry, "_etext"), address_if_any(symbols, "_einittext"));
}

static void fill_in_x86(struct inquiry *inquiry, struct linux_layout *layout)
{
	const struct symbols *symbols = inquiry->symbols;

	if (linux_symbol(symbols, "pcpu_hot"))
		layout->current_task =
			address_of(inquiry, "pcpu_hot") +
			offset_of(inquiry, "pcpu_hot", "current_task", "current_task");
	else
		layout->current_task = address_of(inquiry, "current_task");
	layout->chosen_task =
		address_of(inquiry, "runqueues") + offset_of(inquiry, "rq", "curr", "rq.curr");
	layout->own_address = address_if_any(symbols, "this_cpu_off");
	layout->page_offset_base = address_of(inquiry, "page_offset_base");
	layout->context_id = offset_of(inquiry, "mm_context_t", "ctx_id", "mm_context_t.ctx_id");
	layout->vmemmap_base = address_of(inquiry, "vmemmap_base");
	layout->modules = address_if_any(symbols, "modules");
	layout->orc_ips = address_if_any(symbols, "__start_orc_unwind_ip");
	layout->orc_ips_end = address_if_any(symbols, "__stop_orc_unwind_ip");
	layout->orc_entries = address_if_any(symbols, "__start_orc_unwind");
	layout->orc_format = layout->orc_entries ? orc_format(inquiry->btf) : ORC_NONE;
}

static GBytes *x86_vdso(struct control *control, const struct symbols *symbols)
{
	/* A struct vdso_image begins with the image's address and size. */
	g_autoptr(GBytes) image =
		control_read(control, address_if_any(symbols, "vdso_image_64"), 16);
	const uint64_t *words = image ? g_bytes_get_data(image, NULL) : NULL;

	return words && words[1] <= MAX_VDSO ? control_read(control, words[0], words[1]) : NULL;
}

/* Calls within the kernel skip the two instructions with which a function may set up R2. */
static uint64_t local_entry(struct inquiry *inquiry, uint64_t function)
{
	g_autoptr(GBytes) bytes = control_read(inquiry->control, function, sizeof(uint32_t));
	uint32_t first = bytes ? *(const uint32_t *)g_bytes_get_data(bytes, NULL) : 0;

	if (!bytes && !inquiry->missing)
		inquiry->missing = "code at its symbols";
	return (first & ADDIS_R2_MASK) == ADDIS_R2 ? function + 8 : function;
}

static void fill_in_power(struct inquiry *inquiry, struct linux_layout *layout)
{
	static const char *const levels[POWER_LEVELS] = { "__pgd_index_size", "__pud_index_size",
							  "__pmd_index_size", "__pte_index_size" };

	layout->current_task = offset_of(inquiry, "paca_struct", "__current", "paca_struct");
	layout->thread = offset_of(inquiry, "task_struct", "thread", "task_struct.thread");
	layout->saved_sp = offset_of(inquiry, "thread_struct", "ksp", "thread_struct.ksp");
	layout->context_id = offset_of(inquiry, "mm_context_t", "id", "mm_context_t.id");
	layout->vmemmap_base = address_of(inquiry, "vmemmap");
	layout->kernel_tables = address_of(inquiry, "swapper_pg_dir");
	layout->vmemmap_list = address_if_any(inquiry->symbols, "vmemmap_list");
	for (int i = 0; i < POWER_LEVELS; i++)
		layout->index_bits[i] = address_of(inquiry, levels[i]);
	for (int i = 0; i < PROBES && layout->probes[i]; i++)
		layout->probes[i] = local_entry(inquiry, layout->probes[i]);
}

static GBytes *power_vdso(struct control *control, const struct symbols *symbols)
{
	uint64_t start = address_if_any(symbols, "vdso64_start");
	uint64_t size = address_if_any(symbols, "vdso64_end") - start;

	return size && size <= MAX_VDSO ? control_read(control, start, size) : NULL;
}

static const struct {
	const char *system_call; /* a symbol that tells this Linux from all else */
	const char *landmark;
	void (*fill_in)(struct inquiry *inquiry, struct linux_layout *layout);
	GBytes *(*vdso)(struct control *control, const struct symbols *symbols);
} ports[] = {
	[VPMU_ARCHITECTURE_X86] = { "entry_SYSCALL_64", "entry_SYSCALL_64", fill_in_x86, x86_vdso },
	[VPMU_ARCHITECTURE_POWER] = { "system_call_common", "_stext", fill_in_power, power_vdso },
};

const struct symbol *linux_landmark(const struct symbols *symbols,
				    enum vpmu_architecture architecture)
{
	return linux_symbol(symbols, ports[architecture].system_call) ?
		       linux_symbol(symbols, ports[architecture].landmark) :
		       NULL;
}

bool linux_describe(struct control *control, enum vpmu_architecture architecture,
		    const struct symbols *symbols, bool with_probes, GError **error)
{
	static const char *const probed[PROBES] = { [PROBE_SWITCH] = "__switch_to",
						    [PROBE_FORK] = "wake_up_new_task",
						    [PROBE_EXEC] = "begin_new_exec",
						    [PROBE_EXIT] = "do_task_dead" };
	uint64_t start = address_if_any(symbols, "__start_BTF");
	uint64_t size = address_if_any(symbols, "__stop_BTF") - start;
	g_autoptr(GBytes) types =
		size && size <= MAX_BTF ? control_read(control, start, size) : NULL;
	struct inquiry inquiry = { .control = control, .symbols = symbols };
	struct linux_layout layout = { 0 };

	libbpf_set_print(NULL);
	inquiry.btf = types ? btf__new(g_bytes_get_data(types, NULL), size) : NULL;
	if (!inquiry.btf)
		return fail_with(error, "its symbols lead to no BTF");
	fill_in(&inquiry, &layout);
	for (int i = 0; with_probes && i < PROBES; i++)
		layout.probes[i] = address_of(&inquiry, probed[i]);
	layout.landmark = address_of(&inquiry, ports[architecture].landmark);
	ports[architecture].fill_in(&inquiry, &layout);
	btf__free(inquiry.btf);
	if (inquiry.missing)
		return fail_with(error, "it has no %s", inquiry.missing);
	return control_tell(control, CONTROL_DESCRIBE, &layout, sizeof(layout)) ||
	       fail_with(error, "the VM has gone");
}

GBytes *linux_vdso(struct control *control, enum vpmu_architecture architecture,
		   const struct symbols *symbols)
{
	return ports[architecture].vdso(control, symbols);
}

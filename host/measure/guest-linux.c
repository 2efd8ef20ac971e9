// SPDX-License-Identifier: MIT
#include <bpf/libbpf.h>
#include "arch/linux-query.h"
#include "measure/guest-linux.h"

#define MAX_BTF (64u << 20)

struct guest {
	struct control *control;
	const struct symbols *symbols;
};

const struct symbol *linux_symbol(const struct symbols *symbols, const char *name)
{
	for (guint i = 0; i < symbols->list->len; i++)
		if (g_str_equal(symbols_at(symbols, i)->name, name))
			return symbols_at(symbols, i);
	return NULL;
}

const struct symbol *linux_anchor(const struct symbols *symbols,
				  const struct architecture *architecture)
{
	const struct linux_port *port = architecture->linux_port;

	return linux_symbol(symbols, port->system_call) ? linux_symbol(symbols, port->anchor) :
							  NULL;
}

static bool find_symbol(void *guest, const char *name, uint64_t *address)
{
	const struct symbol *symbol = linux_symbol(((struct guest *)guest)->symbols, name);

	*address = symbol ? symbol->start : 0;
	return symbol;
}

static GBytes *read_memory(void *guest, uint64_t address, uint64_t size)
{
	return control_read(((struct guest *)guest)->control, address, size);
}

static struct linux_query query_of(struct guest *guest)
{
	return (struct linux_query){ .opaque = guest,
				     .find_symbol = find_symbol,
				     .read = read_memory };
}

static struct btf *read_btf(const struct linux_query *query)
{
	uint64_t start = query_address_if_any(query, "__start_BTF");
	uint64_t size = query_address_if_any(query, "__stop_BTF") - start;
	g_autoptr(GBytes) types =
		size && size <= MAX_BTF ? query->read(query->opaque, start, size) : NULL;

	libbpf_set_print(NULL);
	return types ? btf__new(g_bytes_get_data(types, NULL), size) : NULL;
}

static uint32_t page_flag(struct linux_query *query, const char *name)
{
	int id = btf__find_by_name_kind(query->btf, "pageflags", BTF_KIND_ENUM);
	const struct btf_type *type = id > 0 ? btf__type_by_id(query->btf, id) : NULL;

	for (int i = 0; type && i < btf_vlen(type); i++) {
		if (!g_strcmp0(btf__name_by_offset(query->btf, btf_enum(type)[i].name_off), name))
			return btf_enum(type)[i].val;
	}
	query_lacks(query, name);
	return 0;
}

static void describe_common(struct linux_query *query, struct linux_layout *layout)
{
	const struct btf_type *page = named_type(query->btf, "page");

#define NEEDED(type, member) \
	layout->type##_##member = query_offset(query, #type, #member, #type "." #member);
#define OPTIONAL(type, member) layout->type##_##member = query_offset(query, #type, #member, NULL);
	LINUX_MEMBERS(NEEDED)
	LINUX_OPTIONAL_MEMBERS(OPTIONAL)
	layout->page_struct_size = page ? page->size : 0;
	layout->page_uptodate_bit = page_flag(query, "PG_uptodate");
	layout->text_start = query_address(query, "_stext");
	layout->text_end =
		MAX(query_address(query, "_etext"), query_address_if_any(query, "_einittext"));
}

bool linux_describe(struct control *control, const struct architecture *architecture,
		    const struct symbols *symbols, unsigned int probes,
		    const char **obstacle_to_chains, GError **error)
{
	static const char *const probed[PROBES] = { [PROBE_SWITCH] = "__switch_to",
						    [PROBE_FORK] = "wake_up_new_task",
						    [PROBE_EXEC] = "begin_new_exec",
						    [PROBE_EXIT] = "do_task_dead",
						    [PROBE_MAP] = "perf_event_mmap" };
	struct guest guest = { control, symbols };
	struct linux_query query = query_of(&guest);
	struct linux_layout layout = { 0 };

	query.btf = read_btf(&query);
	if (!query.btf)
		return fail_with(error, "its symbols lead to no BTF");
	describe_common(&query, &layout);
	for (unsigned int i = 0; i < probes; i++)
		layout.probes[i] = query_address(&query, probed[i]);
	layout.anchor = query_address(&query, architecture->linux_port->anchor);
	architecture->linux_port->describe(&query, &layout);
	btf__free(query.btf);
	*obstacle_to_chains = query.obstacle_to_chains;
	if (query.missing)
		return fail_with(error, "it has no %s", query.missing);
	return control_tell(control, CONTROL_DESCRIBE, &layout, sizeof(layout)) ||
	       fail_with(error, "the VM has gone");
}

GBytes *linux_vdso(struct control *control, const struct architecture *architecture,
		   const struct symbols *symbols)
{
	struct guest guest = { control, symbols };
	struct linux_query query = query_of(&guest);

	return architecture->linux_port->read_vdso(&query);
}

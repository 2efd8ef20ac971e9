// SPDX-License-Identifier: MIT
#include <glib.h>
#include "arch/btf-members.h"

#define MAX_NESTED_MEMBERS 64

static const struct btf_type *composite(const struct btf *btf, int id)
{
	int resolved = id > 0 ? btf__resolve_type(btf, id) : -1;
	const struct btf_type *type = resolved > 0 ? btf__type_by_id(btf, resolved) : NULL;

	return type && btf_is_composite(type) ? type : NULL;
}

const struct btf_type *named_type(const struct btf *btf, const char *name)
{
	const struct btf_type *type =
		composite(btf, btf__find_by_name_kind(btf, name, BTF_KIND_STRUCT));

	return type ? type : composite(btf, btf__find_by_name_kind(btf, name, BTF_KIND_TYPEDEF));
}

int64_t member_position(const struct btf *btf, const char *type_name, const char *name)
{
	struct {
		const struct btf_type *type;
		int64_t position;
	} scopes[MAX_NESTED_MEMBERS] = { { named_type(btf, type_name), 0 } };

	for (size_t at = 0, count = 1; at < count; at++) {
		const struct btf_type *type = scopes[at].type;

		for (int i = 0; type && i < btf_vlen(type); i++) {
			const struct btf_member *member = btf_members(type) + i;
			int64_t position = scopes[at].position + btf_member_bit_offset(type, i);

			if (!g_strcmp0(btf__name_by_offset(btf, member->name_off), name))
				return position;
			if (!member->name_off && count < MAX_NESTED_MEMBERS) {
				scopes[count].type = composite(btf, (int)member->type);
				scopes[count++].position = position;
			}
		}
	}
	return -1;
}

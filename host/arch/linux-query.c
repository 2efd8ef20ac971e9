// SPDX-License-Identifier: MIT
#include "arch/linux-query.h"

void query_lacks(struct linux_query *query, const char *what)
{
	if (!query->missing)
		query->missing = what;
}

bool query_has_symbol(const struct linux_query *query, const char *name)
{
	uint64_t address;

	return query->find_symbol(query->opaque, name, &address);
}

uint64_t query_address_if_any(const struct linux_query *query, const char *name)
{
	uint64_t address;

	return query->find_symbol(query->opaque, name, &address) ? address : 0;
}

uint64_t query_address(struct linux_query *query, const char *name)
{
	uint64_t address;

	if (query->find_symbol(query->opaque, name, &address))
		return address;
	query_lacks(query, name);
	return 0;
}

uint32_t query_offset(struct linux_query *query, const char *type, const char *member,
		      const char *needed_as)
{
	int64_t position = member_position(query->btf, type, member);

	if (position < 0)
		query_lacks(query, needed_as);
	return MAX(position, 0) / 8;
}

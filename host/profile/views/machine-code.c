// SPDX-License-Identifier: MIT
#include "base/paths.h"
#include "profile/file/perf-cache.h"
#include "profile/views/machine-code.h"
#include "profile/views/short-name.h"

#define MAX_FUNCTION (16 << 20)
#define TARGET_WIDTH 60

static bool read_from(struct machine_code *code, const char *path)
{
	const struct symbol *symbol = code->symbol;
	struct elf_file *file = path ? elf_file_open(path) : NULL;
	g_autoptr(GBytes) bytes =
		file && symbol->end - symbol->start <= MAX_FUNCTION ?
			elf_file_read(file, symbol->start, symbol->end - symbol->start) :
			NULL;
	uint8_t digest[DIGEST_SIZE];

	if (bytes)
		digest_of(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), digest);
	if (bytes && !memcmp(digest, symbol->details->digest, sizeof(digest))) {
		code->bytes = g_steal_pointer(&bytes);
		code->start = symbol->start;
		code->is_32_bit = gelf_getclass(file->elf) == ELFCLASS32;
	}
	elf_file_free(file);
	return code->bytes;
}

static bool read_file(struct machine_code *code)
{
	g_autoptr(GPtrArray) paths = files_at_ends_of(code->object->path);
	g_autofree char *cached = perf_cache_path(&code->object->id);

	for (guint i = 0; i < paths->len; i++)
		if (read_from(code, paths->pdata[i]))
			return true;
	return read_from(code, cached);
}

bool machine_code_find(struct machine_code *code, const struct architecture *architecture,
		       const struct object *object, const struct symbol *symbol, GError **error)
{
	*code = (struct machine_code){ architecture, object, symbol, .bytes = NULL };
	if (!architecture)
		return fail_with(error,
				 "the profile is too old to know its code again; record it anew");
	if (!symbol || !symbol->details)
		return fail_with(error,
				 symbol ? "it was in no file" : "it is in no known function");
	if (symbol->details->code) {
		code->bytes = g_bytes_ref(symbol->details->code);
		code->start = symbol->details->code_start;
		return true;
	}
	return read_file(code) ||
	       fail_with(error, "its file has changed or gone since the profile was recorded");
}

uint64_t machine_code_address(const struct machine_code *code, uint64_t offset)
{
	const struct symbol *symbol = code->symbol;

	return symbol && symbol->details ? offset - symbol->start + symbol->details->address :
					   offset;
}

char *machine_code_text(const struct machine_code *code, uint64_t offset, unsigned int *length)
{
	size_t size = 0, at = offset - code->start;
	const uint8_t *bytes = code->bytes ? g_bytes_get_data(code->bytes, &size) : NULL;
	uint64_t address = machine_code_address(code, offset);
	g_autofree char *label = NULL, *name = NULL;
	const struct symbol *callee;
	struct disassembly line;

	if (at >= size)
		return NULL;
	line = code->architecture->disassemble(bytes + at, size - at, address, code->is_32_bit);
	*length = line.length;
	callee = line.target ?
			 symbols_find(&code->object->symbols, line.target - address + offset) :
			 NULL;
	if (!callee || callee == code->symbol)
		return line.length ? g_strdup(line.text) : NULL;
	label = symbol_label(callee);
	name = shorten_name(label, TARGET_WIDTH);
	return g_strdup_printf("%s <%s>", line.text, name);
}

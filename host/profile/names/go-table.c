// SPDX-License-Identifier: MIT
#include "profile/names/go-table.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* Each part is given by its offset from this. */
struct header {
	uint32_t magic;
	uint8_t zeros[2], quantum, word_size;
	uint64_t function_count, file_count, text;
	uint64_t names, units, file_names, programs, functions;
};

/* In a function's record. */
enum {
	RECORD_NAME = 4,
	RECORD_FRAME_SIZES = 16,
	RECORD_FILES = 20,
	RECORD_LINES = 24,
	RECORD_UNIT = 32,
};

/* The runtime's moduledata begins with the table's address, and has that of the text here. */
#define MODULE_TEXT_WORD 22

struct go_table {
	const uint8_t *bytes;
	size_t size;
	struct header header;
};

static uint32_t number_at(const struct go_table *table, uint64_t offset)
{
	uint32_t number = 0;

	if (offset < table->size && table->size - offset >= sizeof(number))
		memcpy(&number, table->bytes + offset, sizeof(number));
	return number;
}

static const char *text_at(const struct go_table *table, uint64_t offset)
{
	return offset < table->size && memchr(table->bytes + offset, 0, table->size - offset) ?
		       (const char *)table->bytes + offset :
		       NULL;
}

static bool begins_table(struct go_table *table, const Elf_Data *section, size_t at)
{
	struct header *header = &table->header;

	table->bytes = (const uint8_t *)section->d_buf + at;
	table->size = section->d_size - at;
	memcpy(header, table->bytes, sizeof(*header));
	return (header->magic == MAGIC_1_18 || header->magic == MAGIC_1_20) && !header->zeros[0] &&
	       !header->zeros[1] && header->quantum && header->word_size == 8 &&
	       header->function_count < table->size / 8 && header->functions < table->size;
}

static uint64_t text_of_module(const struct elf_file *file, uint64_t table_address)
{
	const Elf_Data *data = elf_file_section(file, ".go.module", NULL) ?:
				       elf_file_section(file, ".noptrdata", NULL);
	uint64_t module[MODULE_TEXT_WORD + 1];

	for (size_t at = 0; data && at + sizeof(module) <= data->d_size; at += 8) {
		memcpy(module, (const char *)data->d_buf + at, sizeof(module));
		if (module[0] == table_address)
			return module[MODULE_TEXT_WORD];
	}
	return 0;
}

struct go_table *go_table_new(const struct elf_file *file)
{
	/* C's linker may merge it into the last of these. */
	static const char *const homes[] = { ".gopclntab", ".data.rel.ro.gopclntab",
					     ".data.rel.ro" };
	struct go_table table;
	GElf_Shdr header;

	if (!elf_file_has_section(file, ".go.buildinfo", NULL))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(homes); i++) {
		const Elf_Data *section = elf_file_section(file, homes[i], &header);

		for (size_t at = 0; section && at + sizeof(table.header) <= section->d_size;
		     at += 8) {
			if (!begins_table(&table, section, at))
				continue;
			/* Later versions leave it out of the header. */
			if (!table.header.text)
				table.header.text = text_of_module(file, header.sh_addr + at);
			return table.header.text ? g_memdup2(&table, sizeof(table)) : NULL;
		}
	}
	return NULL;
}

/* The list has the start and the record of each function, and then the end of the last. */
static uint64_t start_of(const struct go_table *table, uint64_t index)
{
	return table->header.text + number_at(table, table->header.functions + 8 * index);
}

bool go_table_function(const struct go_table *table, uint32_t index, struct go_function *function)
{
	const struct header *header = &table->header;

	if (index >= header->function_count)
		return false;
	function->start = start_of(table, index);
	function->end = start_of(table, index + UINT64_C(1));
	function->record =
		header->functions + number_at(table, header->functions + UINT64_C(8) * index + 4);
	function->name =
		text_at(table, header->names + number_at(table, function->record + RECORD_NAME));
	return function->name;
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint64_t low = 0, high = table->header.function_count;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (start_of(table, middle + 1) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return go_table_function(table, low, function) && address >= function->start;
}

static uint32_t take_varint(const struct go_table *table, uint64_t *at)
{
	uint32_t number = 0;

	for (unsigned int shift = 0; *at < table->size && shift < 32; shift += 7) {
		uint8_t byte = table->bytes[(*at)++];

		number |= (uint32_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return number;
}

/* A program has pairs: a change to the value, with its sign in the lowest bit, and a length. */
static int64_t value_at(const struct go_table *table, const struct go_function *function,
			unsigned int program, uint64_t address)
{
	uint32_t offset = number_at(table, function->record + program);
	uint64_t at = table->header.programs + offset, end = function->start;
	int64_t value = -1;

	for (bool is_first = true; offset; is_first = false) {
		uint32_t change = take_varint(table, &at);

		if (!change && !is_first)
			break;
		value += change & 1 ? -(int64_t)(change >> 1) - 1 : change >> 1;
		end += (uint64_t)take_varint(table, &at) * table->header.quantum;
		if (address < end)
			return value;
	}
	return -1;
}

int64_t go_table_frame_size(const struct go_table *table, const struct go_function *function,
			    uint64_t address)
{
	return value_at(table, function, RECORD_FRAME_SIZES, address);
}

const char *go_table_line(const struct go_table *table, const struct go_function *function,
			  uint64_t address, uint32_t *line)
{
	int64_t file = value_at(table, function, RECORD_FILES, address);
	int64_t number = value_at(table, function, RECORD_LINES, address);
	uint64_t entry = number_at(table, function->record + RECORD_UNIT) + (uint64_t)file;

	if (file < 0 || number <= 0)
		return NULL;
	*line = (uint32_t)number;
	return text_at(table, table->header.file_names +
				      number_at(table, table->header.units + 4 * entry));
}

void go_table_add_symbols(const struct go_table *table, struct symbols *symbols)
{
	struct go_function function;

	for (uint32_t i = 0; go_table_function(table, i, &function); i++)
		symbols_add(symbols, (struct symbol){ function.start, function.end, function.name,
						      .is_code = true });
}

// SPDX-License-Identifier: MIT
#include "arch/x86/image.h"

/* In a bzImage's setup header. */
#define SETUP_SECTORS 0x1f1
#define SYSTEM_PARAGRAPHS 0x1f4
#define HEADER_MAGIC 0x202
#define HEADER_VERSION_POINTER 0x20e
#define HEADER_END 0x210
#define VERSION_BASE 0x200

#define MULTIBOOT_MAGIC 0x1badb002
#define MULTIBOOT_SEARCH 8192

static bool is_multiboot(const uint8_t *bytes, size_t size)
{
	const uint32_t *words = (const void *)bytes;

	for (size_t i = 0; i < MIN(size, MULTIBOOT_SEARCH) / sizeof(*words); i++)
		if (words[i] == MULTIBOOT_MAGIC)
			return true;
	return false;
}

static void inspect_bzimage(const uint8_t *bytes, size_t size, struct image_facts *facts)
{
	size_t version = VERSION_BASE +
			 (bytes[HEADER_VERSION_POINTER] | bytes[HEADER_VERSION_POINTER + 1] << 8);
	uint32_t paragraphs;

	facts->is_linux = true;
	if (version < size)
		facts->version = (const char *)bytes + version;
	memcpy(&paragraphs, bytes + SYSTEM_PARAGRAPHS, sizeof(paragraphs));
	/* The last paragraph need not be full. */
	if (size + 15 < (bytes[SETUP_SECTORS] + 1) * UINT64_C(512) + paragraphs * UINT64_C(16))
		facts->cut_in = "compressed kernel";
}

/* Given anything else, QEMU would take it for an ancient Linux and run it. */
bool x86_inspect_image(const uint8_t *bytes, size_t size, struct image_facts *facts)
{
	if (size < HEADER_END || memcmp(bytes + HEADER_MAGIC, "HdrS", 4) != 0)
		return is_multiboot(bytes, size);
	inspect_bzimage(bytes, size, facts);
	return true;
}

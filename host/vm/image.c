// SPDX-License-Identifier: MIT
#include "base/whole-elf.h"
#include "vm/image.h"

#define BANNER "Linux version "

static const char *version_in_banner(const char *bytes, const char *end)
{
	while ((bytes = memmem(bytes, end - bytes, BANNER, strlen(BANNER)))) {
		bytes += strlen(BANNER);
		if (bytes < end && g_ascii_isdigit(*bytes))
			return bytes;
	}
	return NULL;
}

/* The first word of the version string. */
static void copy_release(struct image *image, const char *version, const char *end)
{
	if (!version || !g_ascii_isdigit(*version))
		return;
	memcpy(image->release, version, MIN((size_t)(end - version), sizeof(image->release) - 1));
	image->release[strcspn(image->release, " /")] = '\0';
}

struct image image_inspect(const char *path)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
	const char *bytes = file ? g_mapped_file_get_contents(file) : NULL;
	size_t size = bytes ? g_mapped_file_get_length(file) : 0;
	struct image image = { .architecture = architecture_of_elf(bytes, size) };
	const struct architecture *candidate;
	struct image_facts facts = { 0 };

	if (!bytes)
		return image;
	for (size_t i = 0; !image.architecture && (candidate = architecture_at(i)); i++)
		if (candidate->inspect_image &&
		    candidate->inspect_image((const uint8_t *)bytes, size, &facts))
			image.architecture = candidate;
	if (!facts.is_linux)
		facts.version = version_in_banner(bytes, bytes + size);
	image.is_linux = facts.is_linux || facts.version;
	copy_release(&image, facts.version, bytes + size);
	image.cut_in = facts.cut_in ?: elf_cut_in(path, ELF_TO_RUN);
	return image;
}

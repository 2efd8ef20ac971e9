// SPDX-License-Identifier: MIT
/* Finds a kernel and its modules. */
#include <libkmod.h>
#include "vm/kernel.h"
#include "profile/whole-elf.h"

/* In a bzImage's setup header. */
#define SETUP_SECTORS 0x1f1
#define SYSTEM_PARAGRAPHS 0x1f4
#define HEADER_MAGIC 0x202
#define HEADER_VERSION_POINTER 0x20e
#define HEADER_END 0x210
#define VERSION_BASE 0x200

const char *const bundled_kernels[] = { "6.1", "6.12", NULL };

static const char *const needed_modules[] = { "virtio_pci", "virtio_console", "virtiofs", "overlay",
					      NULL };
static const char *const x86_modules[] = { "msr", "cpuid", NULL };
static const char *const network_modules[] = { "virtio_net", NULL };

static bool has_setup_header(GMappedFile *file)
{
	return file && g_mapped_file_get_length(file) >= HEADER_END &&
	       !memcmp(g_mapped_file_get_contents(file) + HEADER_MAGIC, "HdrS", 4);
}

bool is_bzimage(const char *path)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);

	return has_setup_header(file);
}

static bool is_cut_bzimage(const char *image)
{
	g_autoptr(GMappedFile) file =
		is_bzimage(image) ? g_mapped_file_new(image, FALSE, NULL) : NULL;
	const guint8 *bytes = file ? (void *)g_mapped_file_get_contents(file) : NULL;
	guint32 paragraphs;

	if (!bytes)
		return false;
	memcpy(&paragraphs, bytes + SYSTEM_PARAGRAPHS, sizeof(paragraphs));
	/* The last paragraph need not be full. */
	return g_mapped_file_get_length(file) + 15 <
	       (bytes[SETUP_SECTORS] + 1) * UINT64_C(512) + paragraphs * UINT64_C(16);
}

const char *image_cut_in(const char *image)
{
	return is_cut_bzimage(image) ? "compressed kernel" : elf_cut_in(image, ELF_TO_RUN);
}

/* The first word of the version string. */
static char *read_release(const char *path)
{
	static const char banner[] = "Linux version ";
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
	const char *bytes = file ? g_mapped_file_get_contents(file) : NULL;
	size_t size = bytes ? g_mapped_file_get_length(file) : 0;
	size_t start = size;
	char *release;

	if (!bytes)
		return NULL;
	if (has_setup_header(file)) {
		const guint8 *pointer = (const guint8 *)bytes + HEADER_VERSION_POINTER;

		start = VERSION_BASE + (pointer[0] | pointer[1] << 8);
	} else {
		const char *found = memmem(bytes, size, banner, strlen(banner));

		if (found)
			start = found - bytes + strlen(banner);
	}
	if (start >= size || !g_ascii_isdigit(bytes[start]))
		return NULL;
	release = g_strndup(bytes + start, MIN(size - start, 64));
	release[strcspn(release, " /")] = '\0';
	return release;
}

static char *find_module_directory(const struct kernel *kernel)
{
	/* Beside the image; in an unpacked package, whose image is in boot/; installed. */
	static const char *const places[] = { "lib/modules", "../lib/modules", "../usr/lib/modules",
					      "/lib/modules" };
	g_autofree char *beside = g_path_get_dirname(kernel->image);

	for (size_t i = 0; kernel->release && i < G_N_ELEMENTS(places); i++) {
		g_autofree char *place = g_canonicalize_filename(places[i], beside);
		g_autofree char *directory = g_build_filename(place, kernel->release, NULL);

		if (g_file_test(directory, G_FILE_TEST_IS_DIR))
			return g_steal_pointer(&directory);
	}
	return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): depmod refuses cycles */
static void add_module(GPtrArray *files, struct kmod_module *module)
{
	const char *path = kmod_module_get_path(module);
	struct kmod_list *dependencies, *entry;

	/* One with no file is built in, or missing, which init will find out. */
	if (!path || g_ptr_array_find_with_equal_func(files, path, g_str_equal, NULL))
		return;
	dependencies = kmod_module_get_dependencies(module);
	kmod_list_foreach(entry, dependencies) {
		struct kmod_module *dependency = kmod_module_get_module(entry);

		add_module(files, dependency);
		kmod_module_unref(dependency);
	}
	kmod_module_unref_list(dependencies);
	strings_add(files, "%s", path);
}

static char *find_modules(struct kernel *kernel, const char *const *names)
{
	static const char *const no_configuration[] = { NULL };
	g_autofree char *directory = find_module_directory(kernel);
	g_autofree char *index = NULL;
	struct kmod_module *module;
	struct kmod_ctx *kmod;

	if (!directory)
		return NULL;
	index = g_build_filename(directory, "modules.dep.bin", NULL);
	kmod = file_problem(index) ? NULL : kmod_new(directory, no_configuration);
	if (!kmod)
		return g_strdup_printf("the modules in %s have no index; make one with depmod -b",
				       directory);
	for (; *names; names++) {
		if (kmod_module_new_from_name(kmod, *names, &module))
			continue;
		add_module(kernel->modules, module);
		kmod_module_unref(module);
	}
	kmod_unref(kmod);
	return NULL;
}

static char *bundled_image(const struct architecture *architecture, const char *series)
{
	g_autofree char *part = g_build_filename("kernels", series, NULL);
	g_autofree char *directory = guest_part(architecture, part);

	return g_build_filename(directory, "vmlinux", NULL);
}

char *kernel_find(struct kernel *kernel, const struct architecture *architecture, const char *name)
{
	bool bundled = g_strv_contains(bundled_kernels, name);
	g_autofree char *path = bundled ? bundled_image(architecture, name) : g_strdup(name);
	const struct architecture *built_for;
	const char *problem = file_problem(path);

	*kernel = (struct kernel){ .architecture = architecture, .modules = strings_new() };
	if (problem && bundled)
		return g_strdup_printf("cannot read the kernel '%s': %s; run make to fetch it",
				       path, problem);
	if (problem)
		return g_strdup_printf(
			"cannot read the kernel '%s': %s; give --kernel %s, or 6.1 or 6.12", path,
			problem, architecture->linux_images);
	problem = image_cut_in(path);
	if (problem)
		return g_strdup_printf(
			"the kernel '%s' is cut short: the file lacks some of its %s; copy or build it again",
			path, problem);
	kernel->image = realpath(path, NULL);
	kernel->release = read_release(path);
	built_for = is_bzimage(path) ? architecture_of(NULL) : architecture_of_file(path);
	if (!built_for || (!kernel->release && !is_bzimage(path)))
		return g_strdup_printf(
			"'%s' is not a Linux kernel; give --kernel %s, or use 'vpmu boot'", path,
			architecture->linux_images);
	if (built_for != architecture)
		return g_strdup_printf("'%s' is for %s; give --kernel %s, or change --pmu", path,
				       built_for->name, architecture->linux_images);
	return find_modules(kernel, needed_modules);
}

void kernel_add_extras(struct kernel *kernel, const struct vm_config *config)
{
	kernel->needed_modules = kernel->modules->len;
	if (architecture_of(config->pmu)->id == VPMU_ARCHITECTURE_X86)
		g_free(find_modules(kernel, x86_modules));
	if (config->network)
		g_free(find_modules(kernel, network_modules));
}

void kernel_free(struct kernel *kernel)
{
	free(kernel->image);
	g_free(kernel->release);
	g_ptr_array_unref(kernel->modules);
}

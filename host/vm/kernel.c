// SPDX-License-Identifier: MIT
/* Finds a kernel and its modules. */
#include <libkmod.h>
#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "vm/guest-parts.h"
#include "vm/image.h"
#include "vm/kernel.h"

const char *const bundled_kernels[] = { "6.1", "6.12", NULL };

static const char *const needed_modules[] = { "virtio_pci", "virtio_console", "virtiofs", "overlay",
					      NULL };
static const char *const network_modules[] = { "virtio_net", NULL };

static char *find_module_directory(const struct kernel *kernel)
{
	/* Beside the image, or round it; in an unpacked package, with the image in boot/;
	 * installed. */
	static const char *const parents[] = { "lib/modules", "../../modules", "../lib/modules",
					       "../usr/lib/modules", "/lib/modules" };
	g_autofree char *beside = g_path_get_dirname(kernel->image);

	for (size_t i = 0; kernel->release && i < G_N_ELEMENTS(parents); i++) {
		g_autofree char *parent = g_canonicalize_filename(parents[i], beside);
		g_autofree char *directory = g_build_filename(parent, kernel->release, NULL);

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

static bool find_modules(struct kernel *kernel, const char *const *names, GError **error)
{
	static const char *const no_configuration[] = { NULL };
	g_autofree char *directory = find_module_directory(kernel);
	g_autofree char *index = NULL;
	struct kmod_module *module;
	struct kmod_ctx *kmod;

	if (!directory)
		return true;
	index = g_build_filename(directory, "modules.dep.bin", NULL);
	kmod = file_problem(index) ? NULL : kmod_new(directory, no_configuration);
	if (!kmod)
		return fail_with(error, "the modules in %s have no index; make one with depmod -b",
				 directory);
	for (; *names; names++) {
		if (kmod_module_new_from_name(kmod, *names, &module))
			continue;
		add_module(kernel->modules, module);
		kmod_module_unref(module);
	}
	kmod_unref(kmod);
	return true;
}

static char *bundled_image(const struct architecture *architecture, const char *series,
			   GError **error)
{
	g_autofree char *part = g_build_filename("kernels", series, NULL);
	/* That one comes with every vpmu, so its loss calls for no download. */
	bool is_essential = !architecture->foreign && g_str_equal(series, DEFAULT_KERNEL);
	g_autofree char *directory = is_essential ? built_guest_part(architecture, part) :
						    guest_part(architecture, part, error);

	return directory ? g_build_filename(directory, "vmlinux", NULL) : NULL;
}

static bool take_image(struct kernel *kernel, const char *path, GError **error)
{
	const char *wanted = kernel->architecture->linux_images;
	struct image image = image_inspect(path);

	if (image.cut_in)
		return fail_with(
			error,
			"the kernel '%s' is cut short: the file lacks some of its %s; copy or build it again",
			path, image.cut_in);
	if (!image.architecture || !image.is_linux)
		return fail_with(error,
				 "'%s' is not a Linux kernel; give --kernel %s, or use 'vpmu boot'",
				 path, wanted);
	if (image.architecture != kernel->architecture)
		return fail_with(error, "'%s' is for %s; give --kernel %s, or change --pmu", path,
				 image.architecture->name, wanted);
	kernel->image = realpath(path, NULL);
	kernel->release = *image.release ? g_strdup(image.release) : NULL;
	return true;
}

bool kernel_find(struct kernel *kernel, const struct architecture *architecture, const char *name,
		 GError **error)
{
	bool bundled = g_strv_contains(bundled_kernels, name);
	g_autofree char *path = bundled ? bundled_image(architecture, name, error) : g_strdup(name);
	const char *problem = path ? file_problem(path) : NULL;

	*kernel = (struct kernel){ .architecture = architecture, .modules = strings_new() };
	if (problem && bundled)
		return fail_with(error, "cannot read the kernel '%s': %s; %s", path, problem,
				 cure_for_missing_part(architecture));
	if (problem)
		return fail_with(
			error, "cannot read the kernel '%s': %s; give --kernel %s, or 6.1 or 6.12",
			path, problem, architecture->linux_images);
	return path && take_image(kernel, path, error) &&
	       find_modules(kernel, needed_modules, error);
}

void kernel_add_extras(struct kernel *kernel, const struct vm_config *config)
{
	kernel->needed_modules = kernel->modules->len;
	find_modules(kernel, kernel->architecture->modules, NULL);
	if (config->network)
		find_modules(kernel, network_modules, NULL);
}

void kernel_clear(struct kernel *kernel)
{
	g_clear_pointer(&kernel->image, free);
	g_clear_pointer(&kernel->release, g_free);
	g_clear_pointer(&kernel->modules, g_ptr_array_unref);
}

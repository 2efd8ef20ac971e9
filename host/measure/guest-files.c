// SPDX-License-Identifier: MIT
#include <sys/stat.h>
#include <unistd.h>
#include "base/error.h"
#include "base/paths.h"
#include "measure/guest-files.h"
#include "vm/guest-parts.h"
#include "vm/neutral.h"

/* Of all the files that are in the guest's memory alone. */
#define MAX_COPIED (UINT64_C(2) << 30)

bool guest_files_init(struct guest_files *files, struct code *code, const struct vm_config *config,
		      bool shares_host_files, GError **error)
{
	const struct architecture *architecture = architecture_of(config->pmu);

	*files = (struct guest_files){
		.code = code,
		.config = config,
		.shares_host_files = shares_host_files,
		.offered = g_ptr_array_new(),
		.objects = g_hash_table_new(NULL, NULL),
		.by_content = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.copy = -1,
	};
	if (!shares_host_files || !architecture->foreign)
		return true;
	files->root = guest_root(architecture, error);
	return files->root;
}

/* Only the first failure is kept. */
static GError **error_of(struct guest_files *files)
{
	return files->error ? NULL : &files->error;
}

/* A copy that lacks a part would still have the file's build id, so it is given up. */
static void keep_copy_if(struct guest_files *files, int *copy, long result)
{
	if (call_succeeded(result, "copy a guest's file", error_of(files)))
		return;
	close(*copy);
	*copy = -1;
}

/* Returns -1 on failure. It gets its size first, so that no later write can be a short one. */
static int start_copy(struct guest_files *files, uint64_t size)
{
	int copy = memory_file("guest file", error_of(files));

	if (copy >= 0)
		keep_copy_if(files, &copy, ftruncate(copy, (off_t)size));
	return copy;
}

static void write_copy(struct guest_files *files, int *copy, const void *bytes, size_t size,
		       uint64_t offset)
{
	if (*copy >= 0)
		keep_copy_if(files, copy, pwrite(*copy, bytes, size, (off_t)offset));
}

void guest_files_set_vdso(struct guest_files *files, GBytes *image)
{
	struct object *object = code_object(files->code, VDSO_NAME);
	int copy;

	/* With no build id, perf would use the host's own vDSO. */
	object->id = build_id_for(VDSO_NAME, strlen(VDSO_NAME));
	if (!image)
		return;
	copy = start_copy(files, g_bytes_get_size(image));
	write_copy(files, &copy, g_bytes_get_data(image, NULL), g_bytes_get_size(image), 0);
	if (copy < 0)
		return;
	object->file = elf_file_new(copy);
	if (object->file && object->file->id.size)
		object->id = object->file->id;
}

static bool is_pending_file(const struct guest_files *files, const struct elf_file *candidate,
			    const struct build_id *id)
{
	size_t length = MIN(files->pending->size, GUEST_PAGE);
	uint8_t start[GUEST_PAGE];
	struct stat status;

	if (id->size)
		return build_id_equal(id, &candidate->id);
	if (fstat(candidate->fd, &status) || (uint64_t)status.st_size != files->pending->size)
		return false;
	if (!files->has_first_page)
		return files->shares_host_files && files->pending->origin == FILE_SHARED;
	return pread(candidate->fd, start, length, 0) == (ssize_t)length &&
	       !memcmp(start, files->first_page.bytes, length);
}

static struct elf_file *open_if_pending(const struct guest_files *files, const char *root,
					const char *rest, const struct build_id *id)
{
	g_autofree char *path = g_strconcat(root, rest, NULL);
	struct elf_file *file = elf_file_open(path);

	if (file && is_pending_file(files, file, id))
		return file;
	elf_file_free(file);
	return NULL;
}

/* In a container, a file may be anywhere. But its file system likely holds this directory too. */
static struct elf_file *open_within_file_system(const struct guest_files *files,
						const struct build_id *id)
{
	const char *rest = strchr(files->pending->paths, '\0') + 1;
	g_autofree char *top = g_get_current_dir();
	struct elf_file *file = open_if_pending(files, top, rest, id);

	for (char *slash; !file && (slash = strrchr(top, '/'));) {
		*slash = '\0';
		file = open_if_pending(files, top, rest, id);
	}
	return file;
}

static struct elf_file *find_contents(struct guest_files *files, const struct build_id *id,
				      bool *is_at_path)
{
	struct elf_file *file;

	for (guint i = 0; files->has_first_page && i < files->offered->len; i++)
		if (is_pending_file(files, files->offered->pdata[i], id))
			return files->offered->pdata[i];
	if (files->copy >= 0) {
		int copy = files->copy;

		files->copy = -1;
		return elf_file_new(copy);
	}
	file = open_if_pending(files, "", files->pending->paths, id);
	*is_at_path = file;
	if (!file && files->root)
		file = open_if_pending(files, files->root, files->pending->paths, id);
	return file || !files->has_first_page ? file : open_within_file_system(files, id);
}

/* One file may be announced again, as when its first page comes into memory. */
static struct object *find_or_make_object(struct guest_files *files)
{
	const struct control_file *pending = files->pending;
	struct build_id id = { 0 };
	bool is_at_path = false;
	struct elf_file *file;
	struct object *object;
	g_autofree char *digits = NULL, *key = NULL;

	if (files->has_first_page)
		id = build_id_in((char *)files->first_page.bytes, GUEST_PAGE);
	file = find_contents(files, &id, &is_at_path);
	if (file)
		id = file->id;
	/* With no build id, perf would take whatever the host has at that path. */
	if (!id.size && !is_at_path)
		id = build_id_for(pending, sizeof(*pending));

	digits = build_id_text(&id);
	key = g_strdup_printf("%s %" G_GUINT64_FORMAT " %s", digits, pending->size, pending->paths);
	object = g_hash_table_lookup(files->by_content, key);
	if (!object) {
		object = code_new_object(files->code, pending->paths);
		object->id = id;
		g_hash_table_insert(files->by_content, g_steal_pointer(&key), object);
	}
	if (file && !object->file) {
		object->has_hosts_source = files->shares_host_files || file->path;
		g_atomic_pointer_set(&object->file, file);
	} else if (!g_ptr_array_find(files->offered, file, NULL)) {
		elf_file_free(file);
	}
	return object;
}

static void finish_pending(struct guest_files *files)
{
	if (!files->pending)
		return;
	g_hash_table_insert(files->objects, GSIZE_TO_POINTER(files->pending->id),
			    find_or_make_object(files));
	if (files->copy >= 0)
		close(files->copy);
	files->copy = -1;
	g_free(g_steal_pointer(&files->pending));
}

/* With its first path as the host has it. */
static struct control_file *copy_for_host(const struct guest_files *files,
					  const struct control_file *file)
{
	g_autofree char *path = neutral_host_path(files->config, file->paths);
	const char *second = strchr(file->paths, '\0') + 1;
	struct control_file *copy = g_malloc(sizeof(*copy) + strlen(path) + strlen(second) + 2);

	*copy = *file;
	g_stpcpy(g_stpcpy(copy->paths, path) + 1, second);
	return copy;
}

static bool begin_file(struct guest_files *files, const struct control_file *file, size_t size)
{
	if (size <= sizeof(*file) || file->paths[size - sizeof(*file) - 1] ||
	    strlen(file->paths) == size - sizeof(*file) - 1)
		return false;
	finish_pending(files);
	files->pending = copy_for_host(files, file);
	files->has_first_page = false;
	if (file->origin == FILE_IN_MEMORY && file->size <= CONTROL_MAX_FILE &&
	    files->copied + file->size <= MAX_COPIED) {
		files->copied += file->size;
		files->copy = start_copy(files, file->size);
	}
	return true;
}

static bool add_page(struct guest_files *files, const struct control_file_page *page, size_t size)
{
	if (!files->pending || size != sizeof(*page) || page->offset >= files->pending->size)
		return false;
	if (!page->offset) {
		files->first_page = *page;
		files->has_first_page = true;
	}
	write_copy(files, &files->copy, page->bytes,
		   MIN(GUEST_PAGE, files->pending->size - page->offset), page->offset);
	return true;
}

bool guest_files_take(struct guest_files *files, enum control_type type, const void *payload,
		      size_t size)
{
	return type == CONTROL_FILE ? begin_file(files, payload, size) :
				      add_page(files, payload, size);
}

struct object *guest_files_object(struct guest_files *files, uint64_t id)
{
	struct object *object;

	finish_pending(files);
	object = g_hash_table_lookup(files->objects, GSIZE_TO_POINTER(id));
	return object ? object :
			code_object(files->code, id == MAP_VDSO ? VDSO_NAME : ANONYMOUS_NAME);
}

// SPDX-License-Identifier: MIT
#include <linux/magic.h>

#include "linux/bits.h"
#include "linux/files.h"

#define MAX_PATH_STEPS 256
#define MOUNT_INTERNAL ((uint64_t)-22)

/* An xarray's own entries end in binary 10. The small ones among them name a sibling slot. */
#define IS_INTERNAL(entry) (((entry)&3) == 2)
#define XARRAY_SLOTS 64
#define MAX_XARRAY_DEPTH 11
#define MAX_FOLIO_PAGES 512

struct path {
	uint64_t vfsmount, dentry;
};

static struct path read_path(const struct view *view, uint64_t address)
{
	return (struct path){ view_word(view, address), view_word(view, address + 8) };
}

static uint64_t mount_of(const struct view *view, struct path path)
{
	return path.vfsmount - view->layout->mount_mnt;
}

/* Since Linux 6.7, what overlayfs maps is the file underneath, on a private mount. */
static struct path path_of_file(const struct view *view, uint64_t file)
{
	struct path own = read_path(view, AT(view, file, file_f_path)), shown;

	if (!view->layout->backing_file_user_path ||
	    GET(view, mount_of(view, own), mount_mnt_ns) != MOUNT_INTERNAL)
		return own;
	shown = read_path(view, AT(view, file, backing_file_user_path));
	return GET(view, GET(view, shown.dentry, dentry_d_sb), super_block_s_magic) ==
			       OVERLAYFS_SUPER_MAGIC ?
		       shown :
		       own;
}

/* Returns NULL if it does not fit, or cannot be read. */
static char *prepend_name(const struct view *view, uint64_t dentry, const char *buffer, char *start)
{
	/* A struct qstr: hash, length, pointer. */
	uint64_t name = AT(view, dentry, dentry_d_name);
	size_t length = view_int(view, name + 4);

	if (length >= (size_t)(start - buffer) ||
	    view_read(view, view_word(view, name + 8), start - length, length) != length)
		return NULL;
	start -= length + 1;
	*start = '/';
	return start;
}

const char *linux_file_path(const struct view *view, uint64_t file, bool crosses_mounts,
			    char buffer[GUEST_MAX_PATH])
{
	struct path at = path_of_file(view, file);
	char *start = buffer + GUEST_MAX_PATH - 1;

	*start = '\0';
	for (int step = 0; start && step < MAX_PATH_STEPS; step++) {
		uint64_t mount = mount_of(view, at), parent;

		if (!crosses_mounts && at.dentry == GET(view, at.dentry, dentry_d_parent))
			return start;
		/* A vfsmount begins with its root. */
		if (crosses_mounts && at.dentry == view_word(view, at.vfsmount)) {
			parent = GET(view, mount, mount_mnt_parent);
			if (parent == mount)
				return start;
			at = (struct path){ AT(view, parent, mount_mnt),
					    GET(view, mount, mount_mnt_mountpoint) };
			continue;
		}
		start = prepend_name(view, at.dentry, buffer, start);
		parent = GET(view, at.dentry, dentry_d_parent);
		/* A memfd is in no directory. */
		if (start && parent == at.dentry)
			return start;
		at.dentry = parent;
	}
	return "[unnamed]";
}

enum file_origin linux_file_origin(const struct view *view, uint64_t inode)
{
	uint64_t magic = GET(view, GET(view, inode, inode_i_sb), super_block_s_magic);

	if (magic == TMPFS_MAGIC || magic == RAMFS_MAGIC)
		return FILE_IN_MEMORY;
	return magic == FUSE_SUPER_MAGIC ? FILE_SHARED : FILE_OF_GUEST;
}

static uint64_t xarray_load(const struct view *view, uint64_t xarray, uint64_t index)
{
	uint64_t entry = GET(view, xarray, xarray_xa_head);

	if (!IS_INTERNAL(entry))
		return index ? 0 : entry;
	for (int depth = 0; depth < MAX_XARRAY_DEPTH && IS_INTERNAL(entry); depth++) {
		uint64_t slots = AT(view, entry - 2, xa_node_slots);
		/* A node begins with its shift, in one byte. */
		unsigned int shift = view_int(view, entry - 2) % 64;

		if (!depth && index >> shift >= XARRAY_SLOTS)
			return 0;
		entry = view_word(view, slots + (index >> shift) % XARRAY_SLOTS * 8);
		if (IS_INTERNAL(entry) && entry / 4 < XARRAY_SLOTS)
			entry = view_word(view, slots + entry / 4 * 8);
	}
	return entry;
}

bool linux_file_page(const struct view *view, uint64_t inode, uint64_t offset,
		     uint8_t bytes[GUEST_PAGE])
{
	uint64_t index = offset >> view->page_shift;
	uint64_t pages = AT(view, GET(view, inode, inode_i_mapping), address_space_i_pages);
	uint64_t folio = xarray_load(view, pages, index), within, frame;

	if (!is_kernel_address(folio) || folio % 8 || !view->layout->page_struct_size)
		return false;
	within = index - GET(view, folio, folio_index);
	/* A struct page begins with its flags. Being locked says nothing: a fault does that too. */
	if (within >= MAX_FOLIO_PAGES ||
	    !(view_word(view, folio) >> view->layout->page_uptodate_bit % 64 & 1))
		return false;
	frame = (folio - view_word(view, view->layout->vmemmap_base)) /
		view->layout->page_struct_size;
	return view->config->read_memory(view->cpu,
					 (frame + within) << view->page_shift |
						 bits_at(offset, 0, view->page_shift),
					 bytes, GUEST_PAGE);
}

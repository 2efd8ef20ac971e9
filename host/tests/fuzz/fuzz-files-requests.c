// SPDX-License-Identifier: MIT
/* Makes up requests for the file server: mostly such as Linux could send, and some that are not. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "files/protocol.h"
#include "fuzz-files.h"

#define AGENT_THREAD 2
#define THREADS 8
#define LOCK_OWNERS 3
#define MAX_ALLOCATION (1 << 17)
#define NO_SUCH_OPCODE 255

enum target {
	TOP,
	ANY_NODE,
	DIRECTORY,
	FILE_NODE,
	OPEN_FILE,
	OPEN_DIRECTORY,
};

/*
 * The arguments have a letter for each field, in capitals if it has 64 bits:
 *
 *	H  the handle		G  some other handle	N  a node		D  a directory
 *	n  a name		t  a link's target	x  an xattr's name	d  data
 *	f  open()'s flags	m  a mode		w  a write's flags	a  attributes to set
 *	O  a lock's owner	R  a range to lock	k  a lock's type	W  a waiting request
 *	s  a size or offset	L  a length to fill	c  init's ioctl		v  the major version
 *	z  zero			i  0 to 3		b  0 to 255		r  anything
 */
static const struct kind {
	uint32_t opcode;
	unsigned int weight; /* together they must not pass 256 */
	enum target target;
	const char *arguments;
} kinds[] = {
	{ FUSE_INIT, 1, TOP, "vrrrr" },
	{ FUSE_DESTROY, 1, TOP, "" },
	{ FUSE_IOCTL, 20, TOP, "ZzcWzz" },
	{ FUSE_LOOKUP, 36, DIRECTORY, "n" },
	{ FUSE_FORGET, 6, ANY_NODE, "S" },
	{ FUSE_READLINK, 2, ANY_NODE, "" },
	/* Device 0:0 has no driver. */
	{ FUSE_MKNOD, 2, DIRECTORY, "mzbzn" },
	{ FUSE_MKDIR, 6, DIRECTORY, "mbn" },
	{ FUSE_SYMLINK, 3, DIRECTORY, "nt" },
	{ FUSE_LINK, 5, DIRECTORY, "Nn" },
	{ FUSE_UNLINK, 4, DIRECTORY, "n" },
	{ FUSE_RMDIR, 3, DIRECTORY, "n" },
	{ FUSE_RENAME, 5, DIRECTORY, "Dnn" },
	{ FUSE_RENAME2, 5, DIRECTORY, "Diznn" },
	{ FUSE_GETATTR, 6, ANY_NODE, "izG" },
	{ FUSE_SETATTR, 6, ANY_NODE, "azGSZSSZsszmziiz" },
	{ FUSE_STATFS, 1, ANY_NODE, "" },
	{ FUSE_GETXATTR, 3, ANY_NODE, "szx" },
	{ FUSE_LISTXATTR, 2, ANY_NODE, "sz" },
	{ FUSE_SETXATTR, 3, ANY_NODE, "sixd" },
	{ FUSE_REMOVEXATTR, 2, ANY_NODE, "x" },
	{ FUSE_OPEN, 16, FILE_NODE, "fi" },
	{ FUSE_OPENDIR, 6, DIRECTORY, "fi" },
	{ FUSE_CREATE, 8, DIRECTORY, "fmbin" },
	{ FUSE_TMPFILE, 2, DIRECTORY, "fmbi" },
	{ FUSE_FLUSH, 4, OPEN_FILE, "HzzO" },
	{ FUSE_RELEASE, 6, OPEN_FILE, "HfiO" },
	{ FUSE_RELEASEDIR, 3, OPEN_DIRECTORY, "HfiO" },
	{ FUSE_READ, 8, OPEN_FILE, "HSsiOfz" },
	{ FUSE_WRITE, 8, OPEN_FILE, "HSswOfzd" },
	{ FUSE_FALLOCATE, 2, OPEN_FILE, "HSLiz" },
	{ FUSE_COPY_FILE_RANGE, 3, OPEN_FILE, "HSNGSLZ" },
	{ FUSE_LSEEK, 2, OPEN_FILE, "HSsz" },
	{ FUSE_FSYNC, 1, OPEN_FILE, "Hiz" },
	{ FUSE_FSYNCDIR, 1, OPEN_DIRECTORY, "Hiz" },
	{ FUSE_SYNCFS, 1, ANY_NODE, "Z" },
	{ FUSE_READDIR, 3, OPEN_DIRECTORY, "HIsiOfz" },
	{ FUSE_READDIRPLUS, 8, OPEN_DIRECTORY, "HIsiOfz" },
	{ FUSE_GETLK, 4, OPEN_FILE, "HORkiiz" },
	{ FUSE_SETLK, 14, OPEN_FILE, "HORkizz" },
	{ FUSE_SETLKW, 16, OPEN_FILE, "HORkiiz" },
	{ FUSE_BMAP, 1, ANY_NODE, "d" },
	{ NO_SUCH_OPCODE, 1, ANY_NODE, "d" },
};

static const struct kind *choose_kind(struct choices *choices)
{
	unsigned int left = choose(choices, 256);
	size_t i = 0;

	for (; left >= kinds[i].weight; i = (i + 1) % G_N_ELEMENTS(kinds))
		left -= kinds[i].weight;
	return &kinds[i];
}

static uint64_t choose_anything(struct choices *choices)
{
	uint64_t value = 0;

	for (size_t i = 0; i < sizeof(value); i++)
		value = value << 8 | choose(choices, 256);
	return value;
}

static uint64_t choose_size(struct choices *choices)
{
	static const uint64_t sizes[] = { 0,	0,     1,	  2,	     3,		4,
					  16,	100,   200,	  4096,	     4096,	4096,
					  4097, 65536, INT32_MAX, INT64_MAX, UINT64_MAX };

	return CHOOSE_FROM(choices, sizes);
}

/* Ids count up, so this is often one that is forgotten, released or of the other sort. */
static uint64_t guess_id(struct guest *guest)
{
	if (one_in(&guest->choices, 4))
		return choose_size(&guest->choices);
	return guest->highest_id + 2 - choose(&guest->choices, MIN(guest->highest_id + 2, 256));
}

/* Prefers the recent, so that requests meet on a file. A @type of 0 is any. */
static struct known_file choose_file(struct guest *guest, GArray *known, mode_t type, bool last_use)
{
	struct choices *choices = &guest->choices;
	struct known_file file;

	if (known->len && !one_in(choices, 32)) {
		unsigned int age = choose(choices, one_in(choices, 2) ? 4 : 256) % known->len;

		for (guint i = 0; i < known->len; i++) {
			guint index = known->len - 1 - (age + i) % known->len;

			file = g_array_index(known, struct known_file, index);
			if (type && file.type != type)
				continue;
			if (last_use && (file.handle || file.node != FUSE_ROOT_ID))
				g_array_remove_index(known, index);
			return file;
		}
	}
	file = (struct known_file){ .node = guess_id(guest) };
	file.handle = guess_id(guest);
	return file;
}

static struct known_file choose_target(struct guest *guest, const struct kind *kind)
{
	static const mode_t types[] = { [DIRECTORY] = S_IFDIR,
					[FILE_NODE] = S_IFREG,
					[OPEN_FILE] = S_IFREG,
					[OPEN_DIRECTORY] = S_IFDIR };
	bool open = kind->target == OPEN_FILE || kind->target == OPEN_DIRECTORY;
	bool last_use = kind->opcode == FUSE_FORGET || kind->opcode == FUSE_RELEASE ||
			kind->opcode == FUSE_RELEASEDIR;
	bool wrong = one_in(&guest->choices, 16);

	if (kind->target == TOP && !wrong)
		return (struct known_file){ .node = FUSE_ROOT_ID };
	return choose_file(guest, open ? guest->handles : guest->nodes,
			   wrong ? 0 : types[kind->target], last_use);
}

static uint64_t choose_number(struct guest *guest, char field)
{
	static const uint32_t access[] = { O_RDWR, O_RDWR, O_RDWR, O_RDONLY, O_RDONLY, O_WRONLY };
	static const uint32_t flags[] = { 0, 0, 0, O_APPEND, O_TRUNC, O_EXCL, O_SYNC, UINT32_MAX };
	static const uint32_t modes[] = { 0755,		  06777,	  0,
					  S_IFREG | 0644, S_IFIFO | 0755, S_IFCHR | 0700 };
	static const uint32_t ioctls[] = { FILES_NEXT_NOTIFICATIONS(QUEUE_FOR_NODES),
					   FILES_NEXT_NOTIFICATIONS(QUEUE_FOR_NODES),
					   FILES_NEXT_NOTIFICATIONS(QUEUE_FOR_NAMES),
					   FILES_CATCH_UP,
					   FILES_INTERRUPT,
					   0 };
	struct choices *choices = &guest->choices;
	uint64_t value;

	switch (field) {
	case 'N':
		return choose_file(guest, guest->nodes, 0, false).node;
	case 'D':
		return choose_file(guest, guest->nodes, one_in(choices, 16) ? 0 : S_IFDIR, false)
			.node;
	case 'G':
		return choose_file(guest, guest->handles, 0, false).handle;
	case 'W':
		return guest->last_waiting;
	case 'O':
		return choose(choices, LOCK_OWNERS);
	case 'b':
		return choose(choices, 256);
	case 'i':
	case 'I':
		return choose(choices, 4);
	case 's':
	case 'S':
		return choose_size(choices);
	case 'L':
		return choose_size(choices) % MAX_ALLOCATION;
	case 'f':
		value = CHOOSE_FROM(choices, access);
		return value | CHOOSE_FROM(choices, flags);
	case 'm':
		return CHOOSE_FROM(choices, modes);
	case 'w':
		/* A write-back that fails ends the session. */
		value = one_in(choices, 16) ? FUSE_WRITE_CACHE : 0;
		return value | (choose(choices, 8) & ~FUSE_WRITE_CACHE);
	case 'a':
		value = choose(choices, 256);
		return value | choose(choices, 16) << 8;
	case 'k':
		return one_in(choices, 32) ? UINT32_MAX : choose(choices, F_UNLCK + 1);
	case 'c':
		return CHOOSE_FROM(choices, ioctls);
	case 'v':
		return FUSE_KERNEL_VERSION;
	case 'r':
		return choose_anything(choices);
	default:
		return 0;
	}
}

static void add_number(GByteArray *body, uint64_t value, bool wide)
{
	uint32_t narrow = value;

	g_byte_array_append(body, wide ? (void *)&value : (void *)&narrow,
			    wide ? sizeof(value) : sizeof(narrow));
}

static void add_string(GByteArray *body, const char *text)
{
	g_byte_array_append(body, (const void *)text, strlen(text) + 1);
}

static void add_name(struct guest *guest, struct message *message)
{
	static const char *const odd[] = { "..", "..", ".", "", "a/b", "to-outside/b", "1", "3" };
	static const size_t lengths[] = { NAME_MAX, NAME_MAX + 1, PATH_MAX, 1 << 17 };
	struct choices *choices = &guest->choices;
	g_autofree char *long_name = NULL;
	const char *name;

	if (one_in(choices, 32))
		long_name = g_strnfill(CHOOSE_FROM(choices, lengths), 'n');
	name = long_name		   ?:
		       one_in(choices, 10) ? CHOOSE_FROM(choices, odd) :
					     tree_choose_name(choices);
	message->climbs |= !strcmp(name, "..");
	add_string(message->body, name);
}

static void add_range(struct choices *choices, GByteArray *body)
{
	uint64_t start = one_in(choices, 16) ? choose_size(choices) : choose(choices, 8);

	add_number(body, start, true);
	add_number(body, one_in(choices, 4) ? INT64_MAX : start + choose(choices, 8), true);
}

static void add_field(struct guest *guest, struct message *message, uint64_t handle, char field)
{
	static const char *const attributes[] = { XATTR_NAME, XATTR_NAME, "user.other", "",
						  "system.posix_acl_access" };
	struct choices *choices = &guest->choices;
	GByteArray *body = message->body;

	switch (field) {
	case 'H':
		return add_number(body, one_in(choices, 64) ? guess_id(guest) : handle, true);
	case 'n':
		return add_name(guest, message);
	case 't':
		return add_string(body, one_in(choices, 2) ? guest->tree->outside :
							     guest->tree->secret_file);
	case 'x':
		return add_string(body, CHOOSE_FROM(choices, attributes));
	case 'R':
		return add_range(choices, body);
	case 'd':
		for (unsigned int left = choose(choices, 24); left; left--)
			g_byte_array_append(body, &(uint8_t){ choose(choices, 128) }, 1);
		return;
	default:
		/* Zeros, and lengths to fill, keep a request from harming the host. */
		add_number(body,
			   !strchr("zL", field) && one_in(choices, 64) ?
				   choose_anything(choices) :
				   choose_number(guest, field),
			   g_ascii_isupper(field));
	}
}

struct message compose_request(struct guest *guest)
{
	struct choices *choices = &guest->choices;
	const struct kind *kind = choose_kind(choices);
	struct known_file target = choose_target(guest, kind);
	struct message message = { .header = { .opcode = kind->opcode, .nodeid = target.node },
				   .body = g_byte_array_new() };

	message.view = choose(choices, VIEWS);
	message.header.pid = kind->opcode == FUSE_IOCTL && !one_in(choices, 16) ?
				     AGENT_THREAD :
				     choose(choices, THREADS);
	message.header.uid = message.header.gid = one_in(choices, 4);
	for (const char *field = kind->arguments; *field; field++)
		add_field(guest, &message, target.handle, *field);
	return message;
}

// SPDX-License-Identifier: MIT
/*
 * The file server stays inside its views, changes only its shares, and answers each request once.
 * The input decides what the guest asks, and what the host and the clock do meanwhile.
 */
#include <assert.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files/server.h"
#include "fuzz-files.h"

#define STEPS 300
/* A change to any later byte of the input keeps the steps before it. */
#define SEED_SIZE 4
#define MAX_PARTS 24
#define AMPLE_ROOM 4352
#define MAX_ERRNO 4095
#define UMASK 022
/* So few that the server keeps closing those of its nodes, and sometimes runs out. */
#define MAX_DESCRIPTORS 64
#define MAX_FILE_SIZE (16 << 20)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Each part is an allocation of its own, for ASan to guard. */
struct scattered {
	struct iovec parts[MAX_PARTS];
	size_t count, size;
};

struct pending {
	struct fuse_in_header header;
	struct scattered input, output;
};

struct session {
	struct guest guest;
	struct file_server *server;
	GHashTable *pending; /* by the request's id, which is its token too */
	uint64_t last_request;
	int64_t now_ns;
	bool flooded, failed;
};

static struct tree tree;

/* In place of libc's, which would stall the whole machine. */
void sync(void)
{
}

int syncfs(int fd)
{
	(void)fd;
	return 0;
}

static void scatter(struct scattered *buffer, const uint8_t *data, size_t size, size_t part_size)
{
	buffer->size = size;
	while (size) {
		size_t length = buffer->count == MAX_PARTS - 1 ? size : MIN(size, part_size);

		buffer->parts[buffer->count++] = (struct iovec){ g_memdup2(data, length), length };
		data += length;
		size -= length;
	}
}

static void gather(const struct scattered *buffer, uint8_t *data)
{
	for (size_t i = 0; i < buffer->count; i++)
		data = mempcpy(data, buffer->parts[i].iov_base, buffer->parts[i].iov_len);
}

static void free_pending(void *data)
{
	struct pending *pending = data;

	for (size_t i = 0; i < pending->input.count; i++)
		g_free(pending->input.parts[i].iov_base);
	for (size_t i = 0; i < pending->output.count; i++)
		g_free(pending->output.parts[i].iov_base);
	g_free(pending);
}

/* A neutral run's numbers count up from 2, as those of a fresh tmpfs do, and name no host file. */
static void learn_inode(const struct guest *guest, uint64_t inode)
{
	if (!guest->neutral)
		assert_inside(&tree, inode);
}

static void learn_node(struct guest *guest, const struct fuse_entry_out *entry)
{
	struct known_file file = { .node = entry->nodeid, .type = entry->attr.mode & S_IFMT };

	learn_inode(guest, entry->attr.ino);
	guest->highest_id = MAX(guest->highest_id, file.node);
	if (file.node)
		g_array_append_val(guest->nodes, file);
}

static void learn_handle(struct guest *guest, uint64_t node, mode_t type,
			 const struct fuse_open_out *opened)
{
	struct known_file file = { node, opened->fh, type };

	guest->highest_id = MAX(guest->highest_id, file.handle);
	if (file.handle)
		g_array_append_val(guest->handles, file);
}

static void learn_listing(struct guest *guest, const uint8_t *data, size_t size, bool plus)
{
	size_t done = 0;

	while (done < size) {
		const struct fuse_dirent *name;

		if (plus) {
			learn_node(guest, (const void *)(data + done));
			done += sizeof(struct fuse_entry_out);
		}
		name = (const void *)(data + done);
		learn_inode(guest, name->ino);
		done += FUSE_DIRENT_SIZE(name);
	}
	assert(done == size);
}

/* What had no room reads as zeros. */
static void learn(struct guest *guest, const struct fuse_in_header *request, const void *reply,
		  size_t size)
{
	const struct fuse_entry_out *entry = reply;

	switch (request->opcode) {
	case FUSE_LOOKUP:
	case FUSE_MKNOD:
	case FUSE_MKDIR:
	case FUSE_SYMLINK:
	case FUSE_LINK:
		return learn_node(guest, entry);
	case FUSE_CREATE:
	case FUSE_TMPFILE:
		learn_node(guest, entry);
		return learn_handle(guest, entry->nodeid, S_IFREG, (const void *)(entry + 1));
	case FUSE_OPEN:
		return learn_handle(guest, request->nodeid, S_IFREG, reply);
	case FUSE_OPENDIR:
		return learn_handle(guest, request->nodeid, S_IFDIR, reply);
	case FUSE_GETATTR:
	case FUSE_SETATTR:
		return learn_inode(guest, ((const struct fuse_attr_out *)reply)->attr.ino);
	case FUSE_READDIR:
	case FUSE_READDIRPLUS:
		return learn_listing(guest, reply, size, request->opcode == FUSE_READDIRPLUS);
	}
}

static void complete(void *opaque, void *token, size_t size)
{
	struct session *session = opaque;
	const struct pending *pending = g_hash_table_lookup(session->pending, token);
	union {
		struct fuse_out_header header;
		uint8_t bytes[AMPLE_ROOM];
	} reply = { .bytes = { 0 } };

	assert(pending);
	assert(size <= pending->output.size);
	gather(&pending->output, reply.bytes);
	assert_no_secret(reply.bytes, pending->output.size);
	if (size >= sizeof(reply.header)) {
		assert(reply.header.len == size && reply.header.unique == pending->header.unique);
		assert(reply.header.error <= 0 && reply.header.error >= -MAX_ERRNO);
		if (!reply.header.error)
			learn(&session->guest, &pending->header, &reply.header + 1,
			      size - sizeof(reply.header));
	}
	g_hash_table_remove(session->pending, token);
}

static int64_t guest_time_ns(void *session)
{
	return ((struct session *)session)->now_ns;
}

/* Ticks come when the input says. */
static void set_timer(void *session, int64_t time_ns)
{
	assert(time_ns > guest_time_ns(session));
}

static void fail(void *session, const char *why)
{
	assert_no_secret(why, strlen(why));
	((struct session *)session)->failed = true;
}

struct framing {
	size_t missing, room, part_size;
};

static const struct framing plain = { .room = AMPLE_ROOM, .part_size = SIZE_MAX };

/* Returns whether it is left waiting. */
static bool submit(struct session *session, const struct message *message, struct framing framing)
{
	static const uint8_t zeros[AMPLE_ROOM];
	struct pending *pending = g_new0(struct pending, 1);
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	void *token = GSIZE_TO_POINTER(++session->last_request);

	pending->header = message->header;
	pending->header.unique = session->last_request;
	pending->header.len = sizeof(pending->header) + message->body->len;
	g_byte_array_append(bytes, (const void *)&pending->header, sizeof(pending->header));
	g_byte_array_append(bytes, message->body->data, message->body->len);
	scatter(&pending->input, bytes->data, bytes->len - framing.missing, framing.part_size);
	scatter(&pending->output, zeros, framing.room, framing.part_size);

	g_hash_table_insert(session->pending, token, pending);
	file_server_take(session->server, message->view, pending->input.parts, pending->input.count,
			 pending->output.parts, pending->output.count, token);
	assert(g_hash_table_size(session->pending) < FILE_SERVER_QUEUE);
	return g_hash_table_contains(session->pending, token);
}

static void send_request(struct session *session)
{
	struct choices *choices = &session->guest.choices;
	struct message message = compose_request(&session->guest);
	struct framing framing = plain;

	if (one_in(choices, 32))
		framing.missing =
			choose(choices, MIN(sizeof(message.header) + message.body->len + 1, 256));
	if (one_in(choices, 16) && !message.climbs)
		framing.room = one_in(choices, 4) ? 0 : choose(choices, 256);
	if (one_in(choices, 8))
		framing.part_size = 1 + choose(choices, 64);
	if (submit(session, &message, framing)) {
		session->guest.last_waiting = session->last_request;
		/* Only so many of them could fill the queue. */
		if (!session->flooded && one_in(choices, 128)) {
			session->flooded = true;
			for (int i = 0; i < FILE_SERVER_QUEUE; i++)
				submit(session, &message, plain);
		}
	}
	g_byte_array_unref(message.body);
}

static void pass_time(struct session *session)
{
	struct choices *choices = &session->guest.choices;

	for (unsigned int ticks = 1 + choose(choices, 4); ticks; ticks--) {
		session->now_ns += (int64_t)choose(choices, 64) * 1000000;
		file_server_tick(session->server);
	}
}

static void run_session(struct session *session)
{
	struct choices *choices = &session->guest.choices;
	struct file_server_config config = { .views = tree.views,
					     .writable = tree.writable,
					     .overlaid = tree.overlaid,
					     .job = -1,
					     .programs = -1,
					     .complete = complete,
					     .guest_time_ns = guest_time_ns,
					     .set_timer = set_timer,
					     .fail = fail,
					     .opaque = session };

	config.repeatable = one_in(choices, 2);
	session->guest.neutral = config.repeatable && one_in(choices, 2);
	config.checkout = session->guest.neutral ? tree.views[0] : NULL;
	config.max_nodes = one_in(choices, 4) ? choose(choices, 16) : SIZE_MAX;
	session->server = file_server_new(&config, NULL);
	assert(session->server);
	g_array_append_vals(session->guest.nodes,
			    &(struct known_file){ .node = FUSE_ROOT_ID, .type = S_IFDIR }, 1);
	for (int step = 0; step < STEPS && !session->failed; step++) {
		if (one_in(choices, 12))
			tree_change_share(&tree, choices);
		if (one_in(choices, 16))
			pass_time(session);
		send_request(session);
	}
	/* A server that has failed still has to answer. */
	send_request(session);
	file_server_free(session->server);
	assert(!g_hash_table_size(session->pending));
}

/* Returns the old limit. */
static rlim_t set_limit(int resource, rlim_t value)
{
	struct rlimit old;

	getrlimit(resource, &old);
	setrlimit(resource, &(struct rlimit){ MIN(value, old.rlim_max), old.rlim_max });
	return old.rlim_cur;
}

static unsigned int count_descriptors(void)
{
	g_autoptr(GDir) all = g_dir_open("/proc/self/fd", 0, NULL);
	unsigned int count = 0;

	while (g_dir_read_name(all))
		count++;
	return count;
}

static void run_within_limits(struct session *session)
{
	rlim_t descriptors = set_limit(RLIMIT_NOFILE, MAX_DESCRIPTORS);
	rlim_t file_size = set_limit(RLIMIT_FSIZE, MAX_FILE_SIZE);

	/* libFuzzer takes this signal over after any LLVMFuzzerInitialize(). */
	signal(SIGXFSZ, SIG_IGN);
	run_session(session);
	set_limit(RLIMIT_FSIZE, file_size);
	set_limit(RLIMIT_NOFILE, descriptors);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) seed = g_bytes_new_static(data, MIN(size, SEED_SIZE));
	g_autoptr(GRand) sequence = g_rand_new_with_seed(g_bytes_hash(seed));
	g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(struct known_file));
	g_autoptr(GArray) handles = g_array_new(FALSE, FALSE, sizeof(struct known_file));
	g_autoptr(GHashTable) pending = g_hash_table_new_full(NULL, NULL, NULL, free_pending);
	struct session session = { .guest = { .choices = { data, size, sequence },
					      .tree = &tree,
					      .nodes = nodes,
					      .handles = handles },
				   .pending = pending };
	unsigned int descriptors;
	mode_t mask;

	umask(UMASK);
	if (!tree.root)
		tree_init(&tree);
	descriptors = count_descriptors();
	tree_begin_input(&tree);
	run_within_limits(&session);
	tree_end_input(&tree);
	assert(count_descriptors() == descriptors);
	mask = umask(UMASK);
	assert(mask == UMASK);
	return 0;
}

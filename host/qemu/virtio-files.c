// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A virtio-fs device with vpmu's file server behind it. It serves a request on the vCPU's thread,
 * within the instruction that announces it, which is both the fastest way and repeatable.
 */
#include "qemu/osdep.h"
#include "hw/boards.h"
#include "hw/qdev-properties.h"
#include "hw/virtio/virtio-pci.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "standard-headers/linux/virtio_fs.h"
#include "standard-headers/linux/virtio_ids.h"
#include "system/runstate.h"

#include "files/protocol.h"
#include "files/server.h"
#include "qemu/boot-end.h"
#include "qemu/vm-pause.h"
#include "qemu/warnings.h"

#define TYPE_VPMU_FILES "vpmu-files-device"
#define TYPE_VPMU_FILES_PCI "vpmu-files-pci-base"

/* Linux spends more than this on each file that it knows of. */
#define GUEST_BYTES_PER_NODE 512
#define FORGET_QUEUE 128
#define REQUEST_QUEUE_INDEX 1

OBJECT_DECLARE_SIMPLE_TYPE(VPMUFiles, VPMU_FILES)
OBJECT_DECLARE_SIMPLE_TYPE(VPMUFilesPCI, VPMU_FILES_PCI)

struct VPMUFiles {
	VirtIODevice parent;
	uint32_t view;
	/* The device of the first view has the server. Those of the others name that device. */
	VPMUFilesPCI *first;
	VPMUFiles *owner;

	/* The rest is the first's alone. Paths are escaped as in a URI, between colons. */
	char *views, *writable, *overlaid;
	bool repeatable;
	char *checkout;
	uint32_t owner_id;
	int32_t job, programs;
	bool pauses; /* for a snapshot, before it serves the first request */
	AfterBoot after_boot;

	struct file_server *server;
	uint32_t view_count;
	QEMUTimer *timer;
	bool starting, in_use, resetting, failed;
};

struct VPMUFilesPCI {
	VirtIOPCIProxy parent;
	VPMUFiles device;
};

struct pending {
	VirtQueueElement element;
	VirtIODevice *device;
	VirtQueue *queue;
};

static void complete(void *opaque, void *token, size_t size)
{
	VPMUFiles *files = opaque;
	struct pending *pending = token;

	if (files->resetting || files->failed) {
		virtqueue_detach_element(pending->queue, &pending->element, size);
	} else {
		virtqueue_push(pending->queue, &pending->element, size);
		virtio_notify(pending->device, pending->queue);
	}
	g_free(pending);
}

static int64_t guest_time_ns(void *opaque)
{
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static void set_timer(void *opaque, int64_t time_ns)
{
	timer_mod(VPMU_FILES(opaque)->timer, time_ns);
}

static void tick(void *opaque)
{
	file_server_tick(VPMU_FILES(opaque)->server);
}

static void fail(void *opaque, const char *why)
{
	VPMU_FILES(opaque)->failed = true;
	fprintf(stderr, "vpmu: %s; the command was stopped, and that file is incomplete\n", why);
	qemu_system_shutdown_request_with_code(SHUTDOWN_CAUSE_HOST_ERROR, EXIT_VPMU_FAILED);
}

static void serve_requests(VirtIODevice *vdev, VirtQueue *queue)
{
	VPMUFiles *files = VPMU_FILES(vdev)->owner;
	struct pending *pending;

	while (files->server && !files->failed &&
	       (pending = virtqueue_pop(queue, sizeof(*pending)))) {
		const VirtQueueElement *element = &pending->element;

		pending->device = vdev;
		pending->queue = queue;
		file_server_take(files->server, VPMU_FILES(vdev)->view, element->out_sg,
				 element->out_num, element->in_sg, element->in_num, pending);
	}
}

static VirtQueue *request_queue(VPMUFiles *files)
{
	return virtio_get_queue(VIRTIO_DEVICE(files), REQUEST_QUEUE_INDEX);
}

/* Init mounts the first view first, and waits for that. */
static void start_serving(CPUState *cpu, run_on_cpu_data data)
{
	VPMUFiles *files = data.host_ptr;

	if (files->in_use)
		return;
	files->in_use = true;
	boot_end(cpu, &files->after_boot);
	serve_requests(VIRTIO_DEVICE(files), request_queue(files));
}

static void serve_queue(VirtIODevice *vdev, VirtQueue *queue)
{
	VPMUFiles *files = VPMU_FILES(vdev)->owner;

	if (files->in_use) {
		serve_requests(vdev, queue);
	} else if (!files->starting && current_cpu && !virtio_queue_empty(request_queue(files))) {
		files->starting = true;
		if (files->pauses)
			vm_pause_from(current_cpu);
		else
			async_run_on_cpu(current_cpu, start_serving, RUN_ON_CPU_HOST_PTR(files));
	}
}

/* After the pause, or in a guest that was resumed from its snapshot. */
static void on_state_change(void *opaque, bool running, RunState state)
{
	VPMUFiles *files = opaque;

	if (running && !files->in_use && !virtio_queue_empty(request_queue(files)))
		async_run_on_cpu(first_cpu, start_serving, RUN_ON_CPU_HOST_PTR(files));
}

/* Returns NULL for a bad escape. */
static char **split_paths(const char *list)
{
	g_auto(GStrv) paths = g_strsplit(list ?: "", ":", 0);

	for (char **path = paths; *path; path++) {
		char *plain = g_uri_unescape_string(*path, NULL);

		if (!plain)
			return NULL;
		g_free(*path);
		*path = plain;
	}
	return g_steal_pointer(&paths);
}

static struct file_server *new_server(VPMUFiles *files, Error **errp)
{
	g_auto(GStrv) views = split_paths(files->views), writable = split_paths(files->writable);
	g_auto(GStrv) overlaid = split_paths(files->overlaid);
	g_auto(GStrv) checkout = split_paths(files->checkout);
	struct file_server_config config = {
		.views = views,
		.writable = writable,
		.overlaid = overlaid,
		.repeatable = files->repeatable,
		.checkout = checkout ? *checkout : NULL,
		.owner = files->owner_id,
		.job = files->job,
		.programs = files->programs,
		.max_nodes = current_machine->ram_size / GUEST_BYTES_PER_NODE,
		.complete = complete,
		.guest_time_ns = guest_time_ns,
		.set_timer = set_timer,
		.fail = fail,
		.opaque = files,
	};
	g_autoptr(GError) error = NULL;
	struct file_server *server =
		views && writable && overlaid && checkout ? file_server_new(&config, &error) : NULL;

	if (server)
		files->view_count = g_strv_length(views);
	else
		error_setg(errp, "%s", error ? error->message : "a path has a bad escape");
	return server;
}

static void reset(VirtIODevice *vdev)
{
	VPMUFiles *files = VPMU_FILES(vdev)->owner;

	/*
	 * There is no new session. By now the guest could have put a link in a share's place, and
	 * vpmu's guests never reboot.
	 */
	if (!files->in_use)
		return;
	timer_del(files->timer);
	files->resetting = true;
	g_clear_pointer(&files->server, file_server_free);
}

static void realize(DeviceState *dev, Error **errp)
{
	VirtIODevice *vdev = VIRTIO_DEVICE(dev);
	VPMUFiles *files = VPMU_FILES(dev);

	files->owner = files->first ? files->first->device.owner : files;
	if (!files->first) {
		files->server = new_server(files, errp);
		if (!files->server)
			return;
		/* Past 'ulimit -f' the guest's write is to fail, and not QEMU. */
		signal(SIGXFSZ, SIG_IGN);
		files->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, tick, files);
		qemu_add_vm_change_state_handler(on_state_change, files);
	}
	if (!files->owner || files->view >= files->owner->view_count) {
		error_setg(errp, "there is no view %u", files->view);
		return;
	}
	virtio_init(vdev, VIRTIO_ID_FS, sizeof(struct virtio_fs_config));
	virtio_add_queue(vdev, FORGET_QUEUE, serve_queue);
	virtio_add_queue(vdev, FILE_SERVER_QUEUE, serve_queue);
}

static uint64_t get_features(VirtIODevice *vdev, uint64_t features, Error **errp)
{
	return features;
}

static void get_config(VirtIODevice *vdev, uint8_t *bytes)
{
	struct virtio_fs_config config = { .num_request_queues = cpu_to_le32(1) };

	snprintf((char *)config.tag, sizeof(config.tag), VIEW_TAG, VPMU_FILES(vdev)->view);
	memcpy(bytes, &config, sizeof(config));
}

static int refuse_if_mounted(void *opaque)
{
	if (!VPMU_FILES(opaque)->owner->in_use)
		return 0;
	error_report("a guest that has the host's files mounted cannot be saved");
	return -EBUSY;
}

static const VMStateDescription vmstate_files = {
	.name = "vpmu-files",
	.version_id = 1,
	.minimum_version_id = 1,
	.pre_save = refuse_if_mounted,
	.fields = (const VMStateField[]){ VMSTATE_VIRTIO_DEVICE, VMSTATE_END_OF_LIST() },
};

static const Property properties[] = {
	DEFINE_PROP_UINT32("view", VPMUFiles, view, 0),
	DEFINE_PROP_LINK("first", VPMUFiles, first, TYPE_VPMU_FILES_PCI, VPMUFilesPCI *),
	DEFINE_PROP_STRING("views", VPMUFiles, views),
	DEFINE_PROP_STRING("writable", VPMUFiles, writable),
	DEFINE_PROP_STRING("overlaid", VPMUFiles, overlaid),
	DEFINE_PROP_BOOL("repeatable", VPMUFiles, repeatable, false),
	DEFINE_PROP_STRING("checkout", VPMUFiles, checkout),
	DEFINE_PROP_UINT32("owner", VPMUFiles, owner_id, 0),
	DEFINE_PROP_INT32("job", VPMUFiles, job, -1),
	DEFINE_PROP_INT32("programs", VPMUFiles, programs, -1),
	DEFINE_PROP_BOOL("pause", VPMUFiles, pauses, false),
	DEFINE_PROP_UINT32("clock-rate", VPMUFiles, after_boot.clock_rate, 1),
	DEFINE_PROP_BOOL("clock-awaits-function", VPMUFiles, after_boot.clock_awaits_function,
			 false),
	DEFINE_PROP_UINT32("skew", VPMUFiles, after_boot.skew, 0),
};

static void files_class_init(ObjectClass *class, void *data)
{
	VirtioDeviceClass *virtio = VIRTIO_DEVICE_CLASS(class);
	DeviceClass *device = DEVICE_CLASS(class);

	device_class_set_props(device, properties);
	device->vmsd = &vmstate_files;
	set_bit(DEVICE_CATEGORY_STORAGE, device->categories);
	virtio->realize = realize;
	virtio->reset = reset;
	virtio->get_features = get_features;
	virtio->get_config = get_config;
}

/* The proxy has no ioeventfd, with which another thread would serve requests whenever it ran. */
static void realize_pci(VirtIOPCIProxy *proxy, Error **errp)
{
	/* One for each queue, and one for the configuration. */
	proxy->nvectors = 3;
	qdev_realize(DEVICE(&VPMU_FILES_PCI(proxy)->device), BUS(&proxy->bus), errp);
}

static void pci_class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	VIRTIO_PCI_CLASS(class)->realize = realize_pci;
	set_bit(DEVICE_CATEGORY_STORAGE, DEVICE_CLASS(class)->categories);
	DEVICE_CLASS(class)->hotpluggable = false;
	pci->vendor_id = PCI_VENDOR_ID_REDHAT_QUMRANET;
	pci->class_id = PCI_CLASS_STORAGE_OTHER;
}

static void pci_instance_init(Object *object)
{
	VPMUFilesPCI *proxy = VPMU_FILES_PCI(object);

	virtio_instance_init_common(object, &proxy->device, sizeof(proxy->device), TYPE_VPMU_FILES);
}

static void register_types(void)
{
	static const TypeInfo device = {
		.name = TYPE_VPMU_FILES,
		.parent = TYPE_VIRTIO_DEVICE,
		.instance_size = sizeof(VPMUFiles),
		.class_init = files_class_init,
	};
	static const VirtioPCIDeviceTypeInfo pci = {
		.base_name = TYPE_VPMU_FILES_PCI,
		.non_transitional_name = "vpmu-files-pci",
		.instance_size = sizeof(VPMUFilesPCI),
		.instance_init = pci_instance_init,
		.class_init = pci_class_init,
	};

	type_register_static(&device);
	virtio_pci_types_register(&pci);
}

type_init(register_types)

// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "kvm/guest.h"
#include "sources/error.h"

#define SELECTOR_IN_LDT 0x4u
#define SELECTOR_OFFSET 0xfff8u
#define TYPE_ACCESSED 0x1u
/* The present bit and the type, less the bit that tells interrupt gates from trap gates. */
#define GATE_KIND 0x9eu
#define GATE_PRESENT_AND_WIDE 0x8eu

void guest_fail(struct guest *guest, const char *request)
{
	struct vpmu_error error;

	if (guest->failed)
		return;
	guest->failed = true;
	host_refuse(&error, "%s failed, so the PMU cannot go on: %s", request, strerror(errno));
	guest->config.log(guest->config.opaque, error.message);
}

bool guest_request(struct guest *guest, unsigned long request, const char *name, void *argument)
{
	if (ioctl(guest->config.fd, request, argument) >= 0)
		return true;
	guest_fail(guest, name);
	return false;
}

void guest_spoil(void *opaque, const char *line)
{
	struct guest *guest = opaque;
	const struct vpmu_kvm_vcpu_config *config = &guest->config;

	guest->failed |= !config->spoilt;
	(config->spoilt ? config->spoilt : config->log)(config->opaque, line);
}

void guest_flush_regs(struct guest *guest)
{
	struct kvm_run *run = guest->config.run;

	if (run->kvm_dirty_regs & KVM_SYNC_X86_REGS)
		guest_ioctl(guest, KVM_SET_REGS, &run->s.regs.regs);
	run->kvm_dirty_regs &= ~KVM_SYNC_X86_REGS;
}

bool guest_fetch(struct guest *guest)
{
	guest->sregs_were_fetched = true;
	if (!guest->sregs_came_with_exit)
		return guest_ioctl(guest, KVM_GET_SREGS, &guest->sregs);
	guest->sregs = guest->config.run->s.regs.sregs;
	return true;
}

static struct paging paging_of(const struct guest *guest)
{
	const struct kvm_sregs *sregs = &guest->sregs;

	return (struct paging){
		sregs->cr0,	     sregs->cr3, sregs->cr4, sregs->efer, guest->config.read_memory,
		guest->config.opaque
	};
}

bool guest_is_canonical(const struct guest *guest, uint64_t linear)
{
	struct paging paging = paging_of(guest);

	return paging_is_canonical(&paging, linear);
}

size_t guest_read_some(const struct guest *guest, uint64_t linear, void *data, size_t size)
{
	struct paging paging = paging_of(guest);

	return paging_read(&paging, linear, data, size);
}

bool guest_read(const struct guest *guest, uint64_t linear, void *data, size_t size)
{
	return guest_read_some(guest, linear, data, size) == size;
}

static bool read_descriptor(const struct guest *guest, uint16_t selector, uint64_t *descriptor)
{
	const struct kvm_sregs *sregs = &guest->sregs;
	bool local = selector & SELECTOR_IN_LDT;
	uint32_t offset = selector & SELECTOR_OFFSET;

	if (local ? sregs->ldt.unusable : !offset)
		return false;
	return offset + sizeof(*descriptor) - 1 <= (local ? sregs->ldt.limit : sregs->gdt.limit) &&
	       guest_read(guest, (local ? sregs->ldt.base : sregs->gdt.base) + offset, descriptor,
			  sizeof(*descriptor));
}

bool guest_segment(const struct guest *guest, uint16_t selector, struct kvm_segment *segment)
{
	uint64_t descriptor;

	if (!read_descriptor(guest, selector, &descriptor))
		return false;
	*segment = (struct kvm_segment){
		.selector = selector,
		.base = field(descriptor, 16, 24) | field(descriptor, 56, 8) << 24,
		.limit = field(descriptor, 0, 16) | field(descriptor, 48, 4) << 16,
		.type = field(descriptor, 40, 4) | TYPE_ACCESSED,
		.s = field(descriptor, 44, 1),
		.dpl = field(descriptor, 45, 2),
		.present = field(descriptor, 47, 1),
		.avl = field(descriptor, 52, 1),
		.l = field(descriptor, 53, 1),
		.db = field(descriptor, 54, 1),
		.g = field(descriptor, 55, 1),
	};
	if (segment->g)
		segment->limit = segment->limit * PAGE_BYTES + PAGE_BYTES - 1;
	return segment->s && segment->present;
}

static bool read_from_idt(struct guest *guest, uint64_t linear, void *data, size_t size)
{
	struct paging paging = paging_of(guest);
	uint64_t offset = linear % PAGE_BYTES;
	__typeof__(guest->idt_page) *page = &guest->idt_page;

	if (offset + size > PAGE_BYTES)
		return guest_read(guest, linear, data, size);
	if (!page->known || page->linear != linear - offset || page->efer != paging.efer ||
	    (page->cr0 ^ paging.cr0) & X86_CR0_PG) {
		page->linear = linear - offset;
		page->cr0 = paging.cr0;
		page->efer = paging.efer;
		page->known = paging_translate(&paging, page->linear, &page->physical);
	}
	return page->known &&
	       paging.read_memory(paging.opaque, page->physical + offset, data, size);
}

bool guest_gate(struct guest *guest, unsigned int vector, struct gate *gate)
{
	const struct kvm_dtable *idt = &guest->sregs.idt;
	size_t size = guest_in_long_mode(guest) ? 16 : 8;
	uint64_t words[2] = { 0 };
	struct kvm_segment code;

	if (!(guest->sregs.cr0 & X86_CR0_PE) || (vector + 1) * size - 1 > idt->limit ||
	    !read_from_idt(guest, idt->base + vector * size, words, size) ||
	    (field(words[0], 40, 8) & GATE_KIND) != GATE_PRESENT_AND_WIDE)
		return false;
	gate->selector = field(words[0], 16, 16);
	gate->handler = field(words[0], 0, 16) | field(words[0], 48, 16) << 16 | words[1] << 32;
	if (guest_in_long_mode(guest))
		return guest_is_canonical(guest, gate->handler);
	if (!guest_segment(guest, gate->selector, &code))
		return false;
	gate->handler = (uint32_t)(gate->handler + code.base);
	return true;
}

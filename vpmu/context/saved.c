// SPDX-License-Identifier: MIT
/* Saved contexts, in the format of Documentation/embedding/contexts.md. */
#include <string.h>

#include "context/lookup.h"
#include "context/subject.h"
#include "core/blob.h"

#define MASK_SIZE (VPMU_REGISTERS / 8)
#define HEAD_SIZE (1 + 1 + 1 + 2 + 8 + 4 + 4 + 4 + 8)
#define SET_SIZE (2 + 1 + 1 + 2 + 8 + 8 + 8)
#define PMD_SIZE (2 + 2 + 4 + 4 + 8 + 4 + 4 + 4 * 8 + 4 + 2 * MASK_SIZE + (3 + PARTS) * 8)
#define TERM_SIZE (2 + 2) /* each register ends in its terms, from format 3 on */
#define SUBJECT_SIZE (8 + 2 + 8)
#define COPY_SIZE (8 + 8 + 4 + 1)
#define FIXED_SIZE (BLOB_HEADER_SIZE + HEAD_SIZE + BLOB_CHECKSUM_SIZE)

static const struct blob_format format = {
	.magic = "vpmuctxt",
	.title = "context",
	.noun = "context",
	.version = 3,
	.oldest_version = 2,
	.least_size = FIXED_SIZE,
	.most_size = UINT32_MAX,
};

static uint64_t blob_size(uint64_t sets, uint64_t pmds, uint64_t terms, uint64_t subjects)
{
	return FIXED_SIZE + sets * SET_SIZE + pmds * (PMD_SIZE + terms * TERM_SIZE) +
	       subjects * (SUBJECT_SIZE + pmds * COPY_SIZE);
}

/* One description of each record serves both directions. */
struct cursor {
	uint8_t *out; /* NULL when loading */
	const uint8_t *in;
	size_t terms; /* that the format has for each register */
};

static uint64_t transfer(struct cursor *cursor, uint64_t value, size_t size)
{
	if (!cursor->out)
		return blob_get(&cursor->in, size);
	blob_put(&cursor->out, value, size);
	return value;
}

#define FIELD(cursor, member, size) ((member) = (__typeof__(member))transfer(cursor, member, size))

struct head {
	unsigned int mode;
	bool masked, target_gone;
	uint16_t first_set;
	uint64_t random;
	uint32_t sets, pmds, subjects;
	uint64_t waited_ns;
};

static struct head transfer_head(struct cursor *cursor, struct head head)
{
	FIELD(cursor, head.mode, 1);
	FIELD(cursor, head.masked, 1);
	FIELD(cursor, head.target_gone, 1);
	FIELD(cursor, head.first_set, 2);
	FIELD(cursor, head.random, 8);
	FIELD(cursor, head.sets, 4);
	FIELD(cursor, head.pmds, 4);
	FIELD(cursor, head.subjects, 4);
	FIELD(cursor, head.waited_ns, 8);
	return head;
}

static struct set transfer_set(struct cursor *cursor, struct set set)
{
	FIELD(cursor, set.id, 2);
	FIELD(cursor, set.config.switching, 1);
	FIELD(cursor, set.config.explicit_next, 1);
	FIELD(cursor, set.config.next, 2);
	FIELD(cursor, set.config.timeout_ns, 8);
	FIELD(cursor, set.runs, 8);
	FIELD(cursor, set.active_ns, 8);
	return set;
}

static struct pmd transfer_pmd(struct cursor *cursor, struct pmd pmd)
{
	FIELD(cursor, pmd.set, 2);
	FIELD(cursor, pmd.number, 2);
	FIELD(cursor, pmd.pmc, 4);
	FIELD(cursor, pmd.pmc_flags, 4);
	FIELD(cursor, pmd.sum.set, 8);
	FIELD(cursor, pmd.filter, 4);
	FIELD(cursor, pmd.config.flags, 4);
	FIELD(cursor, pmd.config.short_reset, 8);
	FIELD(cursor, pmd.config.long_reset, 8);
	FIELD(cursor, pmd.config.random_mask, 8);
	FIELD(cursor, pmd.config.event_id, 8);
	FIELD(cursor, pmd.config.switch_after, 4);
	for (size_t i = 0; i < ARRAY_SIZE(pmd.config.record.words); i++)
		FIELD(cursor, pmd.config.record.words[i], 8);
	for (size_t i = 0; i < ARRAY_SIZE(pmd.config.reset.words); i++)
		FIELD(cursor, pmd.config.reset.words[i], 8);
	FIELD(cursor, pmd.written, 8);
	FIELD(cursor, pmd.value, 8);
	FIELD(cursor, pmd.overflows, 8);
	for (int part = 0; part < PARTS; part++)
		FIELD(cursor, pmd.total.of[part], 8);
	for (size_t i = 0; i < cursor->terms; i++) {
		FIELD(cursor, pmd.sum.terms[i].event, 2);
		FIELD(cursor, pmd.sum.terms[i].weight, 2);
	}
	return pmd;
}

/* All but its key. */
static void transfer_subject(struct cursor *cursor, struct subject *subject, unsigned int pmds)
{
	FIELD(cursor, subject->set, 2);
	FIELD(cursor, subject->ns_in_set, 8);
	for (unsigned int i = 0; i < pmds; i++) {
		FIELD(cursor, subject->copies[i].value, 8);
		FIELD(cursor, subject->copies[i].last_reset, 8);
		FIELD(cursor, subject->copies[i].overflows, 4);
		FIELD(cursor, subject->copies[i].awaits_restart, 1);
	}
}

static void write_body(struct vpmu_context *context, struct cursor *cursor)
{
	transfer_head(cursor,
		      (struct head){ context->config.mode, context->masked, context->target_gone,
				     context->first_set, context->random, context->set_count,
				     context->pmd_count, (uint32_t)context->subject_count,
				     context->waited_ns });
	for (unsigned int i = 0; i < context->set_count; i++)
		transfer_set(cursor, context->sets[i]);
	for (unsigned int i = 0; i < context->pmd_count; i++)
		transfer_pmd(cursor, context->pmds[i]);
	for (size_t i = 0; i < context->subject_count; i++) {
		transfer(cursor, context->subjects[i]->key, 8);
		transfer_subject(cursor, context->subjects[i], context->pmd_count);
	}
}

size_t vpmu_context_save(struct vpmu_context *context, void *blob, size_t capacity)
{
	uint64_t size;

	context_lock(context);
	size = blob_size(context->set_count, context->pmd_count, VPMU_MAX_TERMS,
			 context->subject_count);
	/* Short totals must not come back looking whole. */
	if (*context->failure.message || size > format.most_size)
		size = 0;
	if (size && size <= capacity) {
		write_body(context, &(struct cursor){ .out = (uint8_t *)blob + BLOB_HEADER_SIZE,
						      .terms = VPMU_MAX_TERMS });
		blob_seal(&format, blob, size);
	}
	context_unlock(context, true);
	return size;
}

/* Programming goes through the public calls, so that a blob gets their checks. */
static bool load_set(struct vpmu_context *context, struct cursor *cursor, unsigned int index,
		     struct vpmu_error *error)
{
	struct set set = transfer_set(cursor, (struct set){ .config.size = sizeof(set.config) });

	if (!vpmu_context_add_set(context, set.id, &set.config, error))
		return false;
	if (context->set_count != index + 1 || context->sets[index].id != set.id)
		return refuse(error, "its sets are out of order");
	context->sets[index] = set;
	return true;
}

static bool load_pmd(struct vpmu_context *context, struct cursor *cursor, unsigned int index,
		     struct vpmu_error *error)
{
	struct pmd pmd = transfer_pmd(cursor, (struct pmd){ .config.size = sizeof(pmd.config) });
	struct vpmu_pmc pmc = { .size = sizeof(pmc),
				.flags = pmd.pmc_flags,
				.pmd = pmd.number,
				.selector = { pmd.sum.set, pmd.filter } };

	memcpy(pmc.terms, pmd.sum.terms, sizeof(pmc.terms));
	if (!vpmu_context_configure_pmd(context, pmd.set, pmd.number, &pmd.config, error) ||
	    (pmd.pmc != NO_PMC && !vpmu_context_write_pmc(context, pmd.set, pmd.pmc, &pmc, error)))
		return false;
	if (context->pmd_count != index + 1 ||
	    find_pmd(context, pmd.set, pmd.number, NULL) != context->pmds + index)
		return refuse(error, "its registers are out of order");
	if (pmd.pmc == NO_PMC && !vpmu_sum_is_empty(&pmd.sum))
		return refuse(error, "PMD%u has events but no PMC", pmd.number);
	context->pmds[index] = pmd;
	return true;
}

static bool load_subject(struct vpmu_context *context, struct cursor *cursor, size_t index,
			 struct vpmu_error *error)
{
	uint64_t key = transfer(cursor, 0, 8);
	struct subject *subject;

	if (index ? key <= context->subjects[index - 1]->key : !key && follows_tasks(context))
		return refuse(error, "its subjects are out of order");
	subject = subject_add(context, key);
	if (!subject)
		return refuse(error, "%s", context->failure.message);
	transfer_subject(cursor, subject, context->pmd_count);
	return find_set(context, subject->set, error);
}

static bool load_body(struct vpmu_context *context, const uint8_t *blob, size_t size,
		      struct vpmu_error *error)
{
	const uint8_t *version = blob + BLOB_MAGIC_SIZE;
	struct cursor cursor = { .in = blob + BLOB_HEADER_SIZE,
				 .terms = blob_get(&version, 4) > 2 ? VPMU_MAX_TERMS : 0 };
	struct head head = transfer_head(&cursor, (struct head){ 0 });
	bool good = true;

	if (head.mode != context->config.mode)
		return refuse(error, "it has mode %u, not %u", head.mode, context->config.mode);
	if (!head.sets || head.pmds > VPMU_MAX_SETS * VPMU_REGISTERS ||
	    size != blob_size(head.sets, head.pmds, cursor.terms, head.subjects))
		return refuse(error, "its lists do not fit its size");
	for (unsigned int i = 0; good && i < head.sets; i++)
		good = load_set(context, &cursor, i, error);
	for (unsigned int i = 0; good && i < head.pmds; i++)
		good = load_pmd(context, &cursor, i, error);
	for (unsigned int i = 0; good && i < head.subjects; i++)
		good = load_subject(context, &cursor, i, error);
	context->masked = head.masked;
	context->target_gone = head.target_gone;
	context->first_set = head.first_set;
	context->random = head.random;
	context->waited_ns = head.waited_ns;
	return good && find_set(context, head.first_set, error);
}

struct vpmu_context *vpmu_context_load(const struct vpmu_context_config *config, const void *blob,
				       size_t size, struct vpmu_error *error)
{
	struct vpmu_context *context =
		blob_check(&format, blob, size, error) ? vpmu_context_new(config, error) : NULL;
	struct vpmu_error cause;

	if (!context || load_body(context, blob, size, &cause))
		return context;
	refuse(error, "the saved context cannot be loaded: %s", cause.message);
	vpmu_context_unref(context);
	return NULL;
}

// SPDX-License-Identifier: MIT
#define HAVE_DECL_BASENAME 1 /* or libiberty would declare it again */
#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include "base/text.h"
#include "profile/names/demangle.h"

/* A short symbol can stand for a name of any length. */
#define MAX_DEMANGLED 65536
/* libiberty refuses longer C++ symbols, as its use of the stack can grow with their square. */
#define USUAL_SYMBOL 1024
#define LONG_SYMBOL 16384
#define LONG_SYMBOL_STACK (512 << 20)

typedef int demangler_fn(const char *symbol, int options, demangle_callbackref append,
			 void *opaque);

struct draft {
	GString *text;
	jmp_buf too_long;
};

static void append(const char *text, size_t size, void *opaque)
{
	struct draft *draft = opaque;

	g_string_append_len(draft->text, text, (gssize)size);
	if (draft->text->len > MAX_DEMANGLED)
		longjmp(draft->too_long, 1);
}

/* Without DMGL_VERBOSE, Rust's names lose their hashes. */
static bool try(demangler_fn *demangler, const char *symbol, int options, GString *text)
{
	struct draft draft = { .text = g_string_truncate(text, 0) };

	if (setjmp(draft.too_long))
		return false;
	return demangler(symbol, options | DMGL_PARAMS | DMGL_ANSI, append, &draft);
}

/*
 * libiberty counts up to the number in a binder, however large. With Z for its G, a symbol stays
 * valid only if that was no binder, but part of a name or a hash.
 */
static bool has_huge_binder(const char *symbol, GString *scratch)
{
	g_autofree char *masked = g_strdup(symbol);

	for (char *c = masked; *c && c[1]; c++)
		if (strchr("FD", *c) && c[1] == 'G' && strcspn(c + 2, "_") > 2)
			c[1] = 'Z';
	return g_str_has_prefix(symbol, "_R") && !g_str_equal(masked, symbol) &&
	       !try(rust_demangle_callback, masked, 0, scratch);
}

struct long_job {
	const char *symbol;
	GString *text;
	bool is_done;
};

static void *do_long_job(void *opaque)
{
	struct long_job *job = opaque;

	job->is_done =
		try(cplus_demangle_v3_callback, job->symbol, DMGL_NO_RECURSE_LIMIT, job->text);
	return NULL;
}

static bool try_cplus(const char *symbol, GString *text)
{
	struct long_job job = { symbol, .text = text };
	pthread_attr_t attributes;
	pthread_t thread;

	if (strlen(symbol) <= USUAL_SYMBOL || strlen(symbol) > LONG_SYMBOL)
		return try(cplus_demangle_v3_callback, symbol, 0, text);
	pthread_attr_init(&attributes);
	if (!pthread_attr_setstacksize(&attributes, LONG_SYMBOL_STACK) &&
	    !pthread_create(&thread, &attributes, do_long_job, &job))
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
	return job.is_done;
}

char *demangle(const char *symbol)
{
	/* A library's symbol may end in its version. */
	g_autofree char *name = g_strndup(symbol, strcspn(symbol, "@"));
	g_autoptr(GString) text = g_string_new(NULL);

	/* Go has this after the names of functions in assembly. */
	if (g_str_has_suffix(name, ".abi0"))
		*strrchr(name, '.') = '\0';
	/* Rust's older names are also valid C++. */
	if (has_huge_binder(name, text) ||
	    (!try(rust_demangle_callback, name, 0, text) && !try_cplus(name, text)))
		g_string_assign(text, *name ? name : symbol);
	if (*name && g_str_has_suffix(symbol, PLT_SUFFIX))
		g_string_append(text, PLT_SUFFIX);
	return plain_text(text->str, "");
}

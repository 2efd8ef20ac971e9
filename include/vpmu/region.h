/* SPDX-License-Identifier: MIT */
/*
 * Marks the parts of a program that `vpmu stat --regions`, `record` and `bench` measure:
 *
 *	vpmu_region_begin("parse");
 *	parse(text);
 *	vpmu_region_end();
 *
 * There is no library. Each mark is one instruction with no effect, so it may stay in a release.
 * On other architectures than vpmu's, the marks are empty. This file may be copied into a project.
 */
#ifndef VPMU_REGION_H
#define VPMU_REGION_H

#if defined(__x86_64__) || defined(__i386__)
/* nopl "VPMB"(%rax) and nopl "VPME"(%rax) */
#define VPMU_REGION_BEGIN_MARK(name)                                          \
	__asm__ __volatile__(".byte 0x0f, 0x1f, 0x80, 0x56, 0x50, 0x4d, 0x42" \
			     :                                                \
			     : "a"(name)                                      \
			     : "memory")
#define VPMU_REGION_END_MARK() \
	__asm__ __volatile__(".byte 0x0f, 0x1f, 0x80, 0x56, 0x50, 0x4d, 0x45" : : : "memory")
#elif defined(__powerpc64__)
#define VPMU_REGION_BEGIN_MARK(name)                                                  \
	do {                                                                          \
		register const char *vpmu_name __asm__("r3") = (name);                \
		__asm__ __volatile__("rotldi 14,14,0" : : "r"(vpmu_name) : "memory"); \
	} while (0)
#define VPMU_REGION_END_MARK() __asm__ __volatile__("rotldi 15,15,0" : : : "memory")
#else
#define VPMU_REGION_BEGIN_MARK(name) ((void)(name))
#define VPMU_REGION_END_MARK() ((void)0)
#endif

/* A name has up to 255 bytes. Regions may nest, and each belongs to the thread that begins it. */
static __inline__ __attribute__((always_inline)) void vpmu_region_begin(const char *name)
{
	const volatile char *next = name;

	/* vpmu cannot read a page that the program has yet to touch. */
	while (*next)
		next++;
	VPMU_REGION_BEGIN_MARK(name);
}

/* Ends the innermost region of this thread. */
static __inline__ __attribute__((always_inline)) void vpmu_region_end(void)
{
	VPMU_REGION_END_MARK();
}

#ifdef __cplusplus
/* A region that lasts as long as this object, and so also ends at an exception. */
class vpmu_region
{
      public:
	explicit __attribute__((always_inline)) vpmu_region(const char *name)
	{
		vpmu_region_begin(name);
	}
	__attribute__((always_inline)) ~vpmu_region()
	{
		vpmu_region_end();
	}

      private:
	vpmu_region(const vpmu_region &);
	vpmu_region &operator=(const vpmu_region &);
};
#endif

#endif

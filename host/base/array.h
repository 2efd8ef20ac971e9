/* SPDX-License-Identifier: MIT */
/* A loop over a GArray. An empty one may have no data, and C adds nothing to NULL, not even 0. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#define for_each_element(type, each, array)                    \
	for (__typeof__(type) *(each) = (type *)(array)->data; \
	     (each) && (each) < (type *)(array)->data + (array)->len; (each)++)

#endif

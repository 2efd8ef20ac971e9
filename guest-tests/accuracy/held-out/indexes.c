// SPDX-License-Identifier: MIT
/* Data structures that find a value by its key. */
#include "tables.h"
#include "words.h"

#define FAN_OUT ((size_t)16)
#define LEVELS 6
#define ROOT_CHILDREN ((size_t)12)
#define KEY_SPACING 256
#define CACHED 1024

/* A leaf has values in place of children. */
static struct page {
	uint32_t least[FAN_OUT], children[FAN_OUT];
} * pages;
static uint32_t key_limit;

/* The root is page 0, and each level follows its parents. The leaves are too many for L3. */
static void build_b_tree(void)
{
	size_t keys = ROOT_CHILDREN << 4 * (LEVELS - 1), first = 0, count = 1;

	pages = allocate_huge(2 * keys / FAN_OUT * sizeof(*pages));
	key_limit = keys * KEY_SPACING;
	for (size_t span = key_limit / ROOT_CHILDREN; span >= KEY_SPACING; span /= FAN_OUT) {
		for (size_t i = 0; i < count; i++) {
			for (uint32_t j = 0; j < FAN_OUT; j++) {
				uint32_t place = i * FAN_OUT + j;

				pages[first + i].least[j] = place * (uint32_t)span;
				pages[first + i].children[j] = (uint32_t)(first + count) + place;
			}
		}
		first += count;
		count = key_limit / span;
	}
}

static uint64_t b_tree(void)
{
	uint64_t sum = 0;

	for (int i = 0; i < 1500; i++) {
		uint32_t key = (random_number() >> 32) * key_limit >> 32, found = 0;

		for (int level = 0; level < LEVELS; level++) {
			const struct page *page = &pages[found];
			size_t slot = 1;

			while (slot < FAN_OUT && page->least[slot] <= key)
				slot++;
			found = page->children[slot - 1];
		}
		sum += found;
	}
	return sum;
}

static struct entry {
	struct entry *newer, *older;
	uint32_t key;
} entries[CACHED], ring, *by_key[VOCABULARY];

static void make_newest(struct entry *entry)
{
	entry->older = ring.older;
	entry->newer = &ring;
	ring.older->newer = entry;
	ring.older = entry;
}

static void fill_cache(void)
{
	fill_pool();
	ring.newer = ring.older = &ring;
	for (uint32_t key = 0; key < CACHED; key++) {
		by_key[key] = &entries[key];
		entries[key].key = key;
		make_newest(&entries[key]);
	}
}

static uint64_t lru_cache(void)
{
	const uint16_t *numbers = next_window();
	uint64_t misses = 0;

	for (size_t i = 0; i < WINDOW / sizeof(*numbers); i++) {
		uint32_t key = (pick_word(numbers[i]) - vocabulary[0]) / WORD_SIZE;
		struct entry *entry = by_key[key];

		if (!entry) {
			entry = ring.newer;
			by_key[entry->key] = NULL;
			by_key[key] = entry;
			entry->key = key;
			misses++;
		}
		entry->newer->older = entry->older;
		entry->older->newer = entry->newer;
		make_newest(entry);
	}
	return misses;
}

/* Node 0 is the root, which is no node's child. */
static struct trie_node {
	uint16_t children[26];
	uint32_t count;
} * trie;

static void build_trie(void)
{
	uint16_t nodes = 1;

	fill_pool_with_words();
	trie = allocate(sizeof(*trie) * VOCABULARY * WORD_SIZE);
	for (size_t i = 0; i < VOCABULARY; i++) {
		size_t node = 0;

		for (const char *letter = vocabulary[i]; *letter; letter++) {
			uint16_t *child = &trie[node].children[*letter - 'a'];

			if (!*child)
				*child = nodes++;
			node = *child;
		}
	}
}

static uint64_t count_in_trie(void)
{
	uint64_t sum = 0;
	size_t node = 0;

	for (const char *text = next_window(); *text; text++) {
		if (*text == ' ') {
			sum += trie[node].count++;
			node = 0;
		} else {
			node = trie[node].children[*text - 'a'];
		}
	}
	return sum;
}

const struct program index_programs[] = {
	{ "b-tree", build_b_tree, b_tree, MEDIAN },
	{ "lru-cache", fill_cache, lru_cache, LEAST },
	{ "trie", build_trie, count_in_trie, MEDIAN },
	{ 0 },
};

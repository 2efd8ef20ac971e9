// SPDX-License-Identifier: MIT
/* Data structures and textbook algorithms, where branches and loads limit each other. */
#include <string.h>

#include "programs.h"

#define SLOTS 32768
#define BUCKETS 65536
#define HEAP_SIZE 4096
#define TEXT_LENGTH 256

struct node {
	struct node *left, *right;
	uint32_t key;
};

struct entry {
	struct entry *next;
	uint32_t key, value;
};

static uint32_t slots[SLOTS];
static struct entry *buckets[BUCKETS];
static struct node *root;
static uint32_t heap[HEAP_SIZE];

static uint32_t hash(uint32_t key)
{
	key *= 2654435761;
	return (key ^ key >> 15) * 2246822519 >> 16;
}

static uint32_t *find_slot(uint32_t key)
{
	uint32_t i = hash(key) % SLOTS;

	while (slots[i] && slots[i] != key)
		i = (i + 1) % SLOTS;
	return &slots[i];
}

static void fill_slots(void)
{
	fill_pool();
	for (int i = 0; i < SLOTS * 2 / 3; i++) {
		uint32_t key = random_number() % 65536;

		*find_slot(key) = key;
	}
}

static uint64_t hash_probing(void)
{
	const uint16_t *keys = next_window();
	uint64_t sum = 0;

	for (size_t i = 0; i < WINDOW / sizeof(*keys); i++)
		sum += *find_slot(keys[i]);
	return sum;
}

static void fill_buckets(void)
{
	const uint32_t count = 3 * BUCKETS;
	struct entry *entries = allocate(count * sizeof(*entries));

	fill_pool();
	for (uint32_t i = 0; i < count; i++) {
		uint32_t key = random_number() % (4UL * BUCKETS);
		struct entry **bucket = &buckets[hash(key) % BUCKETS];

		entries[i] = (struct entry){ *bucket, key, i };
		*bucket = &entries[i];
	}
}

static uint64_t hash_chains(void)
{
	const uint32_t *numbers = next_window();
	uint64_t sum = 0;

	for (size_t i = 0; i < WINDOW / sizeof(*numbers); i++) {
		uint32_t key = numbers[i] % (4 * BUCKETS);
		const struct entry *entry = buckets[hash(key) % BUCKETS];

		while (entry && entry->key != key)
			entry = entry->next;
		if (entry)
			sum += entry->value;
	}
	return sum;
}

static struct node **find_node(uint32_t key)
{
	struct node **link = &root;

	while (*link && (*link)->key != key)
		link = key < (*link)->key ? &(*link)->left : &(*link)->right;
	return link;
}

static void grow_tree(size_t count)
{
	struct node *nodes = allocate(count * sizeof(*nodes));

	fill_pool();
	for (size_t i = 0; i < count; i++) {
		struct node **link;

		nodes[i].key = random_number();
		link = find_node(nodes[i].key);
		if (!*link)
			*link = &nodes[i];
	}
}

static void grow_small_tree(void)
{
	grow_tree(1000);
}

static void grow_large_tree(void)
{
	grow_tree(200000);
}

/* Finds the least key that is not below each of some numbers. */
static uint64_t tree_search(void)
{
	const uint32_t *numbers = next_window();
	uint64_t sum = 0;

	for (int i = 0; i < 3000; i++) {
		uint32_t best = 0;

		for (const struct node *node = root; node;) {
			if (node->key < numbers[i]) {
				node = node->right;
			} else {
				best = node->key;
				node = node->left;
			}
		}
		sum += best;
	}
	return sum;
}

/* A queue of timers, each of which is set again when it expires. */
static uint64_t priority_queue(void)
{
	const uint16_t *delays = next_window();

	for (int i = 0; i < 6000; i++) {
		uint32_t due = heap[0] + delays[i];
		size_t hole = 0, child;

		while ((child = 2 * hole + 1) < HEAP_SIZE) {
			if (child + 1 < HEAP_SIZE && heap[child + 1] < heap[child])
				child++;
			if (due <= heap[child])
				break;
			heap[hole] = heap[child];
			hole = child;
		}
		heap[hole] = due;
	}
	return heap[0];
}

static int min(int a, int b)
{
	return a < b ? a : b;
}

static uint64_t edit_distance(void)
{
	const uint8_t *from = next_window(), *to = from + TEXT_LENGTH;
	int above[TEXT_LENGTH + 1], row[TEXT_LENGTH + 1];

	for (int j = 0; j <= TEXT_LENGTH; j++)
		above[j] = j;
	for (int i = 0; i < TEXT_LENGTH; i++) {
		row[0] = i + 1;
		for (int j = 0; j < TEXT_LENGTH; j++)
			row[j + 1] = min(min(row[j], above[j + 1]) + 1,
					 above[j] + (from[i] % 4 != to[j] % 4));
		memcpy(above, row, sizeof(row));
	}
	return above[TEXT_LENGTH];
}

const struct program structure_programs[] = {
	{ "hash-probing", fill_slots, hash_probing, LEAST },
	{ "hash-chains", fill_buckets, hash_chains, MEDIAN },
	{ "tree-large", grow_large_tree, tree_search, MEDIAN },
	{ "tree-small", grow_small_tree, tree_search, LEAST },
	{ "priority-queue", fill_pool, priority_queue, LEAST },
	{ "edit-distance", fill_pool, edit_distance, LEAST },
	{ 0 },
};

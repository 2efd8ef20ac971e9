// SPDX-License-Identifier: MIT
/* Programs that parse, decode or compress. */
#include <string.h>

#include "tables.h"
#include "words.h"

#define LONGEST_CODE 11
#define HASH_BITS 12
#define LEAST_MATCH 4

/* Runs of characters of one length, as in text that mixes scripts. Most are ASCII. */
static void fill_unicode(void)
{
	static const uint8_t lengths[] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4 };
	static const uint8_t leads[] = { 0, 0x40, 0xd0, 0xe4, 0xf1 }, masks[] = { 0, 63, 15, 7, 1 };

	fill_pool();
	for (size_t i = 0; i < POOL_SIZE;) {
		size_t length = lengths[random_number() % ARRAY_SIZE(lengths)];

		for (size_t run = 1 + random_number() % 12; run && i < POOL_SIZE; run--) {
			if (i % WINDOW + length > WINDOW)
				length = 1;
			pool[i] = leads[length] | (pool[i] & masks[length]);
			for (size_t j = 1; j < length; j++)
				pool[i + j] = 0x80 | (pool[i + j] & 0x3f);
			i += length;
		}
	}
}

static uint64_t decode_window(void)
{
	static uint32_t characters[WINDOW];
	const uint8_t *in = next_window(), *end = in + WINDOW;
	size_t count = 0;

	while (in < end) {
		uint32_t character = *in++;

		if (character >= 0x80) {
			int more = character < 0xe0 ? 1 : character < 0xf0 ? 2 : 3;

			for (character &= 0x3f >> more; more; more--) {
				if ((*in & 0xc0) != 0x80)
					return 0;
				character = character << 6 | (*in++ & 0x3f);
			}
		}
		characters[count++] = character;
	}
	return count + characters[count / 2];
}

static uint64_t utf8(void)
{
	uint64_t sum = 0;

	for (int i = 0; i < 3; i++)
		sum += decode_window();
	return sum;
}

static char *write_string(char *out)
{
	*out++ = '"';
	return stpcpy(stpcpy(out, pick_word(random_number())), "\"");
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static char *write_value(char *out, int depth)
{
	uint64_t kind = random_number() % (depth ? 10 : 7);

	if (kind < 3)
		return write_string(out);
	if (kind < 6) {
		for (uint64_t digits = 1 + random_number() % 7; digits; digits--)
			*out++ = (char)('1' + random_number() % 9);
		return out;
	}
	if (kind == 6)
		return stpcpy(out, random_number() % 2 ? "true" : "null");
	*out++ = kind == 7 ? '[' : '{';
	for (uint64_t members = 2 + random_number() % 4; members; members--) {
		if (kind != 7)
			out = stpcpy(write_string(out), ": ");
		out = stpcpy(write_value(out, depth - 1), members > 1 ? ", " : "");
	}
	return stpcpy(out, kind == 7 ? "]" : "}");
}

/* Each window is an array. No member, three deep, can be as long as the room that is left. */
static void fill_json(void)
{
	fill_vocabulary();
	pool = allocate(POOL_SIZE);
	for (char *start = (char *)pool; start < (char *)pool + POOL_SIZE; start += WINDOW) {
		char *out = stpcpy(start, "[");

		while (out < start + WINDOW - 6 * KIB)
			out = stpcpy(write_value(out, 3), ",\n");
		stpcpy(out, "0]");
	}
}

static const char *skip_spaces(const char *in)
{
	while (*in == ' ' || *in == '\n')
		in++;
	return in;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static const char *parse_value(const char *in, uint64_t *sum)
{
	const char *start = in = skip_spaces(in);
	uint64_t number = 0;

	switch (*in) {
	case '{':
	case '[':
		do {
			in = parse_value(in + 1, sum);
			if (*in == ':')
				in = parse_value(in + 1, sum);
		} while (*in == ',');
		in++;
		break;
	case '"':
		for (in++; *in != '"'; in++)
			if (*in == '\\')
				in++;
		*sum += ++in - start;
		break;
	case 't':
	case 'n':
		*sum += !memcmp(in, "true", 4);
		in += 4;
		break;
	default:
		while (*in >= '0' && *in <= '9')
			number = number * 10 + (*in++ - '0');
		*sum += number;
	}
	return skip_spaces(in);
}

static uint64_t json(void)
{
	uint64_t sum = 0;

	for (int document = 0; document < 4; document++)
		parse_value(next_window(), &sum);
	return sum;
}

/* Greedy LZ77, which remembers one earlier place for each hash. */
static uint64_t lz_matching(void)
{
	static uint16_t latest[1 << HASH_BITS], tokens[WINDOW];
	const uint8_t *text = next_window();
	size_t count = 0;

	memset(latest, 0, sizeof(latest));
	for (size_t i = 1; i + LEAST_MATCH <= WINDOW;) {
		size_t earlier, length = LEAST_MATCH;
		uint32_t bytes, hash;

		memcpy(&bytes, text + i, sizeof(bytes));
		hash = bytes * 0x9e3779b1 >> (32 - HASH_BITS);
		earlier = latest[hash];
		latest[hash] = i;
		if (memcmp(text + earlier, &bytes, sizeof(bytes)) != 0) {
			tokens[count++] = text[i++];
			continue;
		}
		while (i + length < WINDOW && text[earlier + length] == text[i + length])
			length++;
		tokens[count++] = 256 + length;
		tokens[count++] = i - earlier;
		i += length;
	}
	return count + tokens[count / 2];
}

static struct code {
	uint8_t symbol, length;
} codes[1 << LONGEST_CODE];

/* The code is complete, so any bits are a message in it. */
static void fill_codes(void)
{
	static const uint8_t of_length[LONGEST_CODE + 1] = {
		0, 0, 0, 2, 4, 6, 8, 8, 12, 16, 24, 48
	};
	struct code *code = codes;
	uint8_t symbol = 0;

	fill_pool();
	for (int length = 1; length <= LONGEST_CODE; length++)
		for (int i = 0; i < of_length[length]; i++, symbol++)
			for (int rest = 0; rest < 1 << (LONGEST_CODE - length); rest++)
				*code++ = (struct code){ symbol, length };
}

static uint64_t huffman(void)
{
	static uint8_t message[WINDOW];
	const uint32_t *in = next_window();
	uint64_t bits = 0;
	int held = 0;

	for (size_t i = 0; i < sizeof(message); i++) {
		struct code code;

		if (held < LONGEST_CODE) {
			bits |= (uint64_t)*in++ << (32 - held);
			held += 32;
		}
		code = codes[bits >> (64 - LONGEST_CODE)];
		message[i] = code.symbol;
		bits <<= code.length;
		held -= code.length;
	}
	return bits + message[random_number() % sizeof(message)];
}

const struct program codec_programs[] = {
	{ "utf8", fill_unicode, utf8, LEAST },
	{ "json", fill_json, json, LEAST },
	{ "lz-matching", fill_pool_with_words, lz_matching, LEAST },
	{ "huffman", fill_codes, huffman, LEAST },
	{ 0 },
};

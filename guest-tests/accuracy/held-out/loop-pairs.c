// SPDX-License-Identifier: MIT
/* Programs before and after a change to a loop. */
#include <immintrin.h>
#include <math.h>
#include <string.h>

#include "tables.h"
#include "words.h"

#define READINGS ((size_t)16384)
#define NAME_SIZE ((size_t)128)
#define ORDER ((size_t)64)
#define SAMPLES ((size_t)4096)
#define PLACES ((size_t)1024)

/* Not constants, as a real program's settings are not. */
static volatile size_t ring_size = 1024, order = ORDER, sample_count = SAMPLES;

/* Keeps a function general, as if its callers were in another file. */
#ifdef __clang__
#define external noinline
#else
#define external __attribute__((noipa))
#endif

static uint64_t three_passes(void)
{
	uint64_t total = 0;

	for (int round = 0; round < 4; round++) {
		const uint16_t *readings = next_window();
		uint64_t sum = 0, squares = 0, crossings = 0;

		for (size_t i = 1; i < READINGS; i++)
			sum += readings[i];
		for (size_t i = 1; i < READINGS; i++)
			squares += (uint64_t)readings[i] * readings[i];
		for (size_t i = 1; i < READINGS; i++)
			crossings += (readings[i] ^ readings[i - 1]) >> 15;
		total += sum * crossings ^ squares;
	}
	return total;
}

static uint64_t one_pass(void)
{
	uint64_t total = 0;

	for (int round = 0; round < 4; round++) {
		const uint16_t *readings = next_window();
		uint64_t sum = 0, squares = 0, crossings = 0;

		for (size_t i = 1; i < READINGS; i++) {
			sum += readings[i];
			squares += (uint64_t)readings[i] * readings[i];
			crossings += (readings[i] ^ readings[i - 1]) >> 15;
		}
		total += sum * crossings ^ squares;
	}
	return total;
}

static char translation[256];

static void fill_translation(void)
{
	fill_pool_with_words();
	for (int i = 0; i < 256; i++)
		translation[i] = (char)(i >= 'a' && i <= 'z' ? i - 'a' + 'A' : '_');
}

/* The store might change the length, so the compiler has to ask for it each time. */
static external void translate_asking(char *name)
{
	for (size_t i = 0; i < strlen(name); i++)
		name[i] = translation[(uint8_t)name[i]];
}

static external void translate_knowing(char *name)
{
	for (size_t i = 0, length = strlen(name); i < length; i++)
		name[i] = translation[(uint8_t)name[i]];
}

static uint64_t translate_names(void (*translate)(char *))
{
	static char names[WINDOW];
	uint64_t sum = 0;

	for (int batch = 0; batch < 4; batch++) {
		const char *text = next_window();

		memcpy(names, text, WINDOW);
		for (size_t i = 0; i < WINDOW; i += NAME_SIZE)
			names[i + NAME_SIZE - 1 - (size_t)(text[i] * text[i + 1]) % 96] = 0;
		for (size_t i = 0; i < WINDOW; i += NAME_SIZE) {
			translate(names + i);
			sum += names[i + 20];
		}
	}
	return sum;
}

static uint64_t length_in_loop(void)
{
	return translate_names(translate_asking);
}

static uint64_t length_before_loop(void)
{
	return translate_names(translate_knowing);
}

static uint32_t ring[1024];

/* An echo, from a ring of earlier samples. */
static uint64_t wrap_by_remainder(void)
{
	size_t size = ring_size, place = 0;
	uint64_t sum = 0;

	for (int batch = 0; batch < 2; batch++) {
		const uint8_t *samples = next_window();

		for (size_t i = 0; i < WINDOW; i++) {
			sum += ring[place] = samples[i] + ring[place] / 2;
			place = (place + 1) % size;
		}
	}
	return sum;
}

static uint64_t wrap_by_mask(void)
{
	size_t mask = ring_size - 1, place = 0;
	uint64_t sum = 0;

	for (int batch = 0; batch < 2; batch++) {
		const uint8_t *samples = next_window();

		for (size_t i = 0; i < WINDOW; i++) {
			sum += ring[place] = samples[i] + ring[place] / 2;
			place = (place + 1) & mask;
		}
	}
	return sum;
}

static int32_t weights[ORDER * ORDER], inputs[ORDER], outputs[ORDER];

static void fill_weights(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(weights); i++)
		weights[i] = (int32_t)(random_number() % 256) - 128;
}

/* @out might overlap the others, so each partial sum goes to memory. */
static external void apply_in_place(int32_t *out, const int32_t *matrix, const int32_t *in,
				    size_t n)
{
	for (size_t i = 0; i < n; i++) {
		out[i] = 0;
		for (size_t j = 0; j < n; j++)
			out[i] += matrix[i * n + j] * in[j];
	}
}

static external void apply_in_local(int32_t *out, const int32_t *matrix, const int32_t *in,
				    size_t n)
{
	for (size_t i = 0; i < n; i++) {
		int32_t sum = 0;

		for (size_t j = 0; j < n; j++)
			sum += matrix[i * n + j] * in[j];
		out[i] = sum;
	}
}

static uint64_t apply_often(void (*apply)(int32_t *, const int32_t *, const int32_t *, size_t))
{
	uint64_t sum = 0;

	for (size_t i = 0; i < ORDER; i++) {
		inputs[i] = (int32_t)(random_number() % 256);
		apply(outputs, weights, inputs, order);
		sum += outputs[i];
	}
	return sum;
}

static uint64_t sum_in_memory(void)
{
	return apply_often(apply_in_place);
}

static uint64_t sum_in_local(void)
{
	return apply_often(apply_in_local);
}

enum conversion {
	COPY,
	INVERT,
	HALVE,
	CONVERSIONS
};

static int16_t track[SAMPLES];

static int16_t converted(int16_t sample, enum conversion how)
{
	if (how == INVERT)
		return (int16_t)~sample;
	if (how == HALVE)
		return (int16_t)(sample / 2);
	return sample;
}

static external void convert_testing(const int16_t *in, size_t count, enum conversion how)
{
	for (size_t i = 0; i < count; i++)
		track[i] = (int16_t)(track[i] ^ converted(in[i], how));
}

static external void convert_unswitched(const int16_t *in, size_t count, enum conversion how)
{
	if (how == INVERT)
		for (size_t i = 0; i < count; i++)
			track[i] = (int16_t)(track[i] ^ converted(in[i], INVERT));
	else if (how == HALVE)
		for (size_t i = 0; i < count; i++)
			track[i] = (int16_t)(track[i] ^ converted(in[i], HALVE));
	else
		for (size_t i = 0; i < count; i++)
			track[i] = (int16_t)(track[i] ^ converted(in[i], COPY));
}

static uint64_t convert_often(void (*convert)(const int16_t *, size_t, enum conversion))
{
	const int16_t *samples = next_window();

	for (size_t i = 0; i < 48; i++)
		convert(samples + 16 * i, sample_count, i % CONVERSIONS);
	return (uint16_t)track[random_number() % SAMPLES];
}

static uint64_t test_in_loop(void)
{
	return convert_often(convert_testing);
}

static uint64_t test_before_loop(void)
{
	return convert_often(convert_unswitched);
}

/* Mixes quiet voices into a track, which seldom clips. */
static uint64_t mix_by_samples(void)
{
	const int16_t *voice = next_window();
	size_t count = sample_count;

	for (int round = 0; round < 288; round++, voice += 32) {
		for (size_t i = 0; i < count; i++) {
			int sum = (track[i] >> 1) + (voice[i] >> 1) + (voice[i] >> 4);

			track[i] = (int16_t)(sum > INT16_MAX ? INT16_MAX :
					     sum < INT16_MIN ? INT16_MIN :
							       sum);
		}
	}
	return (uint16_t)track[random_number() % SAMPLES];
}

static uint64_t mix_by_vectors(void)
{
	const int16_t *voice = next_window();
	size_t count = sample_count;

	for (int round = 0; round < 288; round++, voice += 32) {
		for (size_t i = 0; i < count; i += 16) {
			__m256i old = _mm256_loadu_si256((const __m256i *)&track[i]);
			__m256i in = _mm256_loadu_si256((const __m256i *)&voice[i]);

			in = _mm256_add_epi16(_mm256_srai_epi16(in, 1), _mm256_srai_epi16(in, 4));
			_mm256_storeu_si256((__m256i *)&track[i],
					    _mm256_adds_epi16(_mm256_srai_epi16(old, 1), in));
		}
	}
	return (uint16_t)track[random_number() % SAMPLES];
}

/* Whole numbers, so that rounding cannot make the two sides disagree. */
static struct place {
	double x, y;
} places[PLACES];

static void fill_places(void)
{
	fill_pool();
	for (size_t i = 0; i < PLACES; i++) {
		places[i].x = (double)(random_number() % 256);
		places[i].y = (double)(random_number() % 256);
	}
}

static double squared_distance(const struct place *place, const uint8_t *centre)
{
	double dx = place->x - centre[0], dy = place->y - centre[1];

	return dx * dx + dy * dy;
}

static uint64_t near_by_roots(void)
{
	const uint8_t *centres = next_window();
	uint64_t count = 0;

	for (size_t i = 0; i < 512; i += 2)
		for (size_t j = 0; j < PLACES; j++)
			count += sqrt(squared_distance(&places[j], centres + i)) < 50;
	return count;
}

static uint64_t near_by_squares(void)
{
	const uint8_t *centres = next_window();
	uint64_t count = 0;

	for (size_t i = 0; i < 512; i += 2)
		for (size_t j = 0; j < PLACES; j++)
			count += squared_distance(&places[j], centres + i) < 50 * 50;
	return count;
}

const struct pair loop_pairs[] = {
	{ "fusion", fill_pool, three_passes, one_pass, LEAST },
	{ "hoisting", fill_translation, length_in_loop, length_before_loop, LEAST },
	{ "masking", fill_pool, wrap_by_remainder, wrap_by_mask, LEAST },
	{ "local-sum", fill_weights, sum_in_memory, sum_in_local, LEAST },
	{ "unswitching", fill_pool, test_in_loop, test_before_loop, LEAST },
	{ "saturation", fill_pool, mix_by_samples, mix_by_vectors, LEAST },
	{ "no-root", fill_places, near_by_roots, near_by_squares, LEAST },
	{ 0 },
};

// SPDX-License-Identifier: MIT
/* Kernels that are written with AVX2's intrinsics. */
#include <immintrin.h>

#include "tables.h"

#define ORDER ((size_t)144)
#define TILE_ROWS 4
#define PIXELS ((size_t)4096)

static float left[ORDER][ORDER], right[ORDER][ORDER] __attribute__((aligned(64)));
static float product[ORDER][ORDER] __attribute__((aligned(64)));

static void fill_matrices(void)
{
	for (size_t i = 0; i < ORDER; i++) {
		for (size_t j = 0; j < ORDER; j++) {
			left[i][j] = (float)(random_number() % 1000) / 999;
			right[i][j] = (float)(random_number() % 1000) / 999;
		}
	}
}

/* A tile of the product stays in eight registers. */
static noinline void multiply_tile(size_t top, size_t column)
{
	__m256 sums[TILE_ROWS][2] = { 0 };

	for (size_t k = 0; k < ORDER; k++) {
		__m256 low = _mm256_load_ps(&right[k][column]);
		__m256 high = _mm256_load_ps(&right[k][column + 8]);

#pragma GCC unroll 4
		for (size_t i = 0; i < TILE_ROWS; i++) {
			__m256 factor = _mm256_set1_ps(left[top + i][k]);

			sums[i][0] = _mm256_fmadd_ps(factor, low, sums[i][0]);
			sums[i][1] = _mm256_fmadd_ps(factor, high, sums[i][1]);
		}
	}
#pragma GCC unroll 4
	for (size_t i = 0; i < TILE_ROWS; i++) {
		_mm256_store_ps(&product[top + i][column], sums[i][0]);
		_mm256_store_ps(&product[top + i][column + 8], sums[i][1]);
	}
}

static uint64_t simd_matrices(void)
{
	for (int round = 0; round < 2; round++)
		for (size_t top = 0; top < ORDER; top += TILE_ROWS)
			for (size_t column = 0; column < ORDER; column += 16)
				multiply_tile(top, column);
	return bits_of(product[random_number() % ORDER][5]);
}

/* The channels of four pixels, in 16 bits each. The last channel of a pixel is its opacity. */
static __m256i blend_channels(__m256i over, __m256i under)
{
	__m256i opacity = _mm256_shufflehi_epi16(_mm256_shufflelo_epi16(over, 0xff), 0xff);
	__m256i rest = _mm256_sub_epi16(_mm256_set1_epi16(255), opacity);
	__m256i sum = _mm256_add_epi16(_mm256_mullo_epi16(over, opacity),
				       _mm256_mullo_epi16(under, rest));

	/* Divides by 255, and rounds. */
	return _mm256_mulhi_epu16(_mm256_add_epi16(sum, _mm256_set1_epi16(128)),
				  _mm256_set1_epi16(257));
}

static uint64_t simd_blending(void)
{
	static uint32_t canvas[PIXELS] __attribute__((aligned(64)));
	const __m256i zero = _mm256_setzero_si256();

	for (size_t layer = 0; layer < 128; layer++) {
		/* A sprite can start at any pixel. */
		const uint32_t *sprite = (const uint32_t *)pool + layer * 29;

		for (size_t i = 0; i < PIXELS; i += 8) {
			__m256i over = _mm256_loadu_si256((const __m256i *)&sprite[i]);
			__m256i under = _mm256_load_si256((const __m256i *)&canvas[i]);
			__m256i low = blend_channels(_mm256_unpacklo_epi8(over, zero),
						     _mm256_unpacklo_epi8(under, zero));
			__m256i high = blend_channels(_mm256_unpackhi_epi8(over, zero),
						      _mm256_unpackhi_epi8(under, zero));

			_mm256_store_si256((__m256i *)&canvas[i], _mm256_packus_epi16(low, high));
		}
	}
	return canvas[random_number() % PIXELS];
}

const struct program vector_programs[] = {
	{ "simd-matrices", fill_matrices, simd_matrices, LEAST },
	{ "simd-blending", fill_pool, simd_blending, LEAST },
	{ 0 },
};

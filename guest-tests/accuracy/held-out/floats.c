// SPDX-License-Identifier: MIT
/* Floating point, as in signal processing, linear algebra and graphics. */
#include <math.h>

#include "tables.h"

#define POINTS ((size_t)1024)
#define SECTIONS 4
#define ORDER ((size_t)96)
#define SPHERES 32

/* The points are random, so that no predictor learns when each escapes. */
static uint64_t mandelbrot(void)
{
	const uint8_t *places = next_window();
	uint64_t sum = 0;

	for (size_t i = 0; i < WINDOW / 2; i += 2) {
		double cx = places[i] / 100.0 - 2, cy = places[i + 1] / 200.0, x = 0, y = 0;
		int steps = 0;

		for (; steps < 40 && x * x + y * y < 4; steps++) {
			double next = x * x - y * y + cx;

			y = 2 * x * y + cy;
			x = next;
		}
		sum += steps;
	}
	return sum;
}

static struct complex_number {
	double re, im;
} roots[POINTS / 2], spectrum[POINTS];
static uint16_t reversed[POINTS];

static void fill_roots(void)
{
	fill_pool();
	for (size_t i = 0; i < POINTS / 2; i++) {
		double angle = -2 * M_PI * (double)i / POINTS;

		roots[i] = (struct complex_number){ cos(angle), sin(angle) };
	}
	for (size_t i = 1; i < POINTS; i++)
		reversed[i] = reversed[i / 2] / 2 + i % 2 * (POINTS / 2);
}

static noinline void transform(const int16_t *samples)
{
	for (size_t i = 0; i < POINTS; i++)
		spectrum[reversed[i]] = (struct complex_number){ samples[i], 0 };
	for (size_t half = 1, step = POINTS / 2; step; half *= 2, step /= 2) {
		for (size_t start = 0; start < POINTS; start += 2 * half) {
			for (size_t i = 0; i < half; i++) {
				struct complex_number *a = &spectrum[start + i], *b = a + half;
				struct complex_number root = roots[i * step];
				double re = b->re * root.re - b->im * root.im;
				double im = b->re * root.im + b->im * root.re;

				*b = (struct complex_number){ a->re - re, a->im - im };
				*a = (struct complex_number){ a->re + re, a->im + im };
			}
		}
	}
}

static uint64_t fft(void)
{
	const int16_t *samples = next_window();
	double sum = 0;

	for (size_t i = 0; i < WINDOW / sizeof(*samples); i += POINTS) {
		transform(samples + i);
		sum += spectrum[77].re + spectrum[501].im;
	}
	return bits_of(sum);
}

static struct section {
	float b0, b1, b2, a1, a2;
	float z1, z2;
} sections[SECTIONS];

static void fill_sections(void)
{
	fill_pool();
	for (int i = 0; i < SECTIONS; i++)
		sections[i] =
			(struct section){ 0.2f, 0.4f, 0.2f, -0.4f, 0.2f + 0.1f * (float)i, 0, 0 };
}

/* A cascade of second-order filters, as in an equaliser. */
static uint64_t biquads(void)
{
	const int16_t *samples = next_window();
	float energy = 0;

	for (size_t i = 0; i < WINDOW / sizeof(*samples); i++) {
		float in = samples[i];

		for (struct section *s = sections; s < sections + SECTIONS; s++) {
			float out = s->b0 * in + s->z1;

			s->z1 = s->b1 * in - s->a1 * out + s->z2;
			s->z2 = s->b2 * in - s->a2 * out;
			in = out;
		}
		energy += in * in;
	}
	return bits_of(energy);
}

/* Gaussian elimination with partial pivoting. */
static uint64_t elimination(void)
{
	static double matrix[ORDER][ORDER];
	const int16_t *entries = next_window();

	for (size_t i = 0; i < ORDER; i++)
		for (size_t j = 0; j < ORDER; j++)
			matrix[i][j] = entries[i * ORDER + j];
	for (size_t k = 0; k < ORDER; k++) {
		size_t pivot = k;

		for (size_t i = k + 1; i < ORDER; i++)
			if (fabs(matrix[i][k]) > fabs(matrix[pivot][k]))
				pivot = i;
		for (size_t j = k; j < ORDER; j++) {
			double entry = matrix[k][j];

			matrix[k][j] = matrix[pivot][j];
			matrix[pivot][j] = entry;
		}
		for (size_t i = k + 1; i < ORDER; i++) {
			double factor = matrix[i][k] / matrix[k][k];

			for (size_t j = k + 1; j < ORDER; j++)
				matrix[i][j] -= factor * matrix[k][j];
		}
	}
	return bits_of(matrix[ORDER - 1][ORDER - 1]);
}

static struct sphere {
	float x, y, z, radius;
} spheres[SPHERES];

static float random_between(float low, float high)
{
	return low + (high - low) * (float)(random_number() % 1024) / 1024;
}

static void place_spheres(void)
{
	fill_pool();
	for (struct sphere *s = spheres; s < spheres + SPHERES; s++) {
		s->x = random_between(-8, 8);
		s->y = random_between(-8, 8);
		s->z = random_between(8, 16);
		s->radius = random_between(1, 2.5f);
	}
}

/* How far each ray from the origin goes before it hits a sphere. */
static uint64_t rays(void)
{
	const int16_t *aims = next_window();
	float sum = 0;

	for (size_t i = 0; i < 8192; i += 2) {
		float x = (float)aims[i] / 32768, y = (float)aims[i + 1] / 32768;
		float z = 1 / sqrtf(x * x + y * y + 1), nearest = 100;

		x *= z;
		y *= z;
		for (const struct sphere *s = spheres; s < spheres + SPHERES; s++) {
			float along = s->x * x + s->y * y + s->z * z;
			float inside = along * along + s->radius * s->radius -
				       (s->x * s->x + s->y * s->y + s->z * s->z);

			if (inside > 0 && along - sqrtf(inside) < nearest)
				nearest = along - sqrtf(inside);
		}
		sum += nearest;
	}
	return bits_of(sum);
}

const struct program float_programs[] = {
	{ "mandelbrot", fill_pool, mandelbrot, LEAST },
	{ "fft", fill_roots, fft, LEAST },
	{ "biquads", fill_sections, biquads, LEAST },
	{ "elimination", fill_pool, elimination, LEAST },
	{ "rays", place_spheres, rays, LEAST },
	{ 0 },
};

// SPDX-License-Identifier: MIT
/* Filters for grey images, in plain C. A window is an image. */
#include <stdlib.h>
#include <string.h>

#include "tables.h"

#define WIDTH ((size_t)256)
#define HEIGHT (WINDOW / WIDTH)

static uint8_t result[HEIGHT][WIDTH];

/* Sobel's operator. */
static uint64_t edges(void)
{
	for (int frame = 0; frame < 2; frame++) {
		const uint8_t *image = next_window();

		for (size_t y = 1; y < HEIGHT - 1; y++) {
			const uint8_t *row = image + y * WIDTH, *up = row - WIDTH;
			const uint8_t *down = row + WIDTH;

			for (size_t x = 1; x < WIDTH - 1; x++) {
				int across = up[x + 1] - up[x - 1] + 2 * (row[x + 1] - row[x - 1]) +
					     down[x + 1] - down[x - 1];
				int along = down[x - 1] - up[x - 1] + 2 * (down[x] - up[x]) +
					    down[x + 1] - up[x + 1];
				int strength = (abs(across) + abs(along)) / 2;

				result[y][x] = strength > 255 ? 255 : strength;
			}
		}
	}
	return result[random_number() % HEIGHT][9];
}

/* Floyd and Steinberg's: each pixel passes its error to four that come later. */
static uint64_t dithering(void)
{
	const uint8_t *image = next_window();
	int errors[2][WIDTH + 2] = { 0 };

	for (size_t y = 0; y < HEIGHT; y++) {
		int *here = errors[y % 2], *below = errors[(y + 1) % 2];

		memset(below, 0, sizeof(errors[0]));
		for (size_t x = 0; x < WIDTH; x++) {
			int wanted = image[y * WIDTH + x] + here[x + 1] / 16;
			int shown = wanted < 128 ? 0 : 255, error = wanted - shown;

			result[y][x] = shown;
			here[x + 2] += 7 * error;
			below[x] += 3 * error;
			below[x + 1] += 5 * error;
			below[x + 2] += error;
		}
	}
	return result[random_number() % HEIGHT][9] + errors[0][WIDTH / 2];
}

const struct program image_programs[] = {
	{ "edges", fill_pool, edges, LEAST },
	{ "dithering", fill_pool, dithering, LEAST },
	{ 0 },
};

// SPDX-License-Identifier: MIT
/* Scalar floating point of three kinds: planets, a fractal, and the C library's functions. */
#include <math.h>
#include <stdio.h>

#define BODIES 8
#define STEPS 600000
#define PIXELS 700
#define ITERATIONS 200
#define SLICES 3000000

struct body {
	double position[3], velocity[3], mass;
};

static void attract(struct body *a, struct body *b, double time)
{
	double offset[3], square = 0.01, pull;

	for (int axis = 0; axis < 3; axis++) {
		offset[axis] = a->position[axis] - b->position[axis];
		square += offset[axis] * offset[axis];
	}
	pull = time / (square * sqrt(square));
	for (int axis = 0; axis < 3; axis++) {
		a->velocity[axis] -= offset[axis] * b->mass * pull;
		b->velocity[axis] += offset[axis] * a->mass * pull;
	}
}

static double orbit(void)
{
	const double time = 0.001;
	struct body bodies[BODIES];

	for (int i = 0; i < BODIES; i++)
		bodies[i] = (struct body){ { i, i * 0.1, i * -0.2 },
					   { 0, i ? sqrt(10.0 / i) : 0, 0.01 },
					   i ? 0.01 : 10 };
	for (int step = 0; step < STEPS; step++) {
		for (int i = 0; i < BODIES; i++) {
			for (int j = i + 1; j < BODIES; j++)
				attract(&bodies[i], &bodies[j], time);
			for (int axis = 0; axis < 3; axis++)
				bodies[i].position[axis] += time * bodies[i].velocity[axis];
		}
	}
	return bodies[BODIES - 1].position[0];
}

static long mandelbrot(void)
{
	long total = 0;

	for (int row = 0; row < PIXELS; row++) {
		for (int column = 0; column < PIXELS; column++) {
			float left = (float)column * 3 / PIXELS - 2, x = 0;
			float top = (float)row * 2 / PIXELS - 1, y = 0;

			for (int i = 0; i < ITERATIONS && x * x + y * y < 4; i++, total++) {
				float next = x * x - y * y + left;

				y = 2 * x * y + top;
				x = next;
			}
		}
	}
	return total;
}

static double integrate(void)
{
	double sum = 0;

	for (int i = 1; i <= SLICES; i++) {
		double x = 10.0 * i / SLICES;

		sum += exp(-x) * sin(x) + log(1 + x);
	}
	return sum / SLICES;
}

int main(void)
{
	printf("%a %ld %a\n", orbit(), mandelbrot(), integrate());
	return 0;
}

/*
 * A small MPI job, for `make demo` and the tutorial (docs/guides/tutorial.md). In each step, every
 * rank passes a block to the next one, and then all add up what they got. An argument makes rank 2
 * go wrong half-way.
 *
 *   mpicc -g ring.c -o ring
 *   mpirun -n 4 rdmatrace run -o traces/%r.dat -- ./ring         a healthy job
 *   mpirun -n 4 rdmatrace run -o traces/%r.dat -- ./ring kill    it is killed, as if out of memory
 *   mpirun -n 4 rdmatrace run -o traces/%r.dat -- ./ring hang    it waits for ever
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 20, SUM_TAG = STEPS, BLOCK_LENGTH = 32768, CULPRIT = 2 };

static int rank, ranks, next, previous;

static void go_wrong(const char *trouble)
{
	if (!strcmp(trouble, "kill"))
		raise(SIGKILL);
	if (!strcmp(trouble, "hang"))
		pause();
}

/* Returns the first number of the block that came. */
static double exchange_blocks(int step)
{
	static double out[BLOCK_LENGTH], in[BLOCK_LENGTH];

	out[0] = rank + step;
	MPI_Sendrecv(out, BLOCK_LENGTH, MPI_DOUBLE, next, step, in, BLOCK_LENGTH, MPI_DOUBLE,
		     previous, step, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	return in[0];
}

/* The sum goes once round the ring, and ends at rank 0. */
static double add_up(double mine)
{
	double sum = 0;

	if (rank != 0)
		MPI_Recv(&sum, 1, MPI_DOUBLE, previous, SUM_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	sum += mine;
	MPI_Send(&sum, 1, MPI_DOUBLE, next, SUM_TAG, MPI_COMM_WORLD);
	if (rank == 0)
		MPI_Recv(&sum, 1, MPI_DOUBLE, previous, SUM_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	return sum;
}

int main(int argc, char **argv)
{
	const char *trouble = argc > 1 ? argv[1] : NULL;
	double total = 0;

	if (argc > 2 || (trouble && strcmp(trouble, "kill") != 0 && strcmp(trouble, "hang") != 0)) {
		fputs("usage: ring [kill|hang]\n", stderr);
		return 2;
	}
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	next = (rank + 1) % ranks;
	previous = (rank + ranks - 1) % ranks;
	for (int step = 0; step < STEPS; step++) {
		double sum = add_up(exchange_blocks(step));

		if (trouble && rank == CULPRIT && step == STEPS / 2)
			go_wrong(trouble);
		MPI_Bcast(&sum, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
		total += sum;
	}
	if (rank == 0)
		printf("ring: %d ranks took %d steps, and the total is %g\n", ranks, STEPS, total);
	return MPI_Finalize();
}

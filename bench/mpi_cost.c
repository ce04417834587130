/*
 * Usage: mpirun mpi_cost [ROUNDS]
 * A job that only communicates, and so shows a tracer at its worst. Each round passes a message to
 * the next rank, now and then a large one, and ends in a reduction. Prints how long the rounds
 * took.
 */
#include <mpi.h>
#include <stdio.h>

#include "programs/support.h"

enum { SMALL = 64, LARGE = 256 << 10, LARGE_EVERY = 50 };
enum { DEFAULT_ROUNDS = 2000, MOST_ROUNDS = 10000000 };

int main(int argc, char **argv)
{
	int rounds =
		argc > 1 ? (int)number_between("ROUNDS", argv[1], 1, MOST_ROUNDS) : DEFAULT_ROUNDS;
	char *out = new_pages(LARGE), *in = new_pages(LARGE);
	int rank, ranks, one = 1, sum;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	MPI_Barrier(MPI_COMM_WORLD);
	double start = MPI_Wtime();
	for (int round = 0; round < rounds; round++) {
		int size = round % LARGE_EVERY ? SMALL : LARGE;

		MPI_Sendrecv(out, size, MPI_CHAR, (rank + 1) % ranks, 0, in, size, MPI_CHAR,
			     (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
		MUST(sum == ranks);
	}
	if (!rank)
		printf("its rounds=%.6f\n", MPI_Wtime() - start);
	return MPI_Finalize();
}

// Packages: ompi-c
/*
 * Usage: mpirun mpi_ring [kill|nosend|slow]
 * Each round passes a new buffer to the next rank, frees it, and ends in collectives. The job is
 * healthy, unless an argument says what rank 2 is to do wrong.
 */
#include <malloc.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 3, SIZE = 256 << 10, CULPRIT = 2, SLOW_ROUNDS = 8 };

static int rank, ranks;

/* Returns how many of the previous rank's bytes arrived. */
__attribute__((noinline)) static int pass_buffer(int round)
{
	int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks, right = 0;
	char *out = malloc(SIZE), *in = calloc(1, SIZE);

	if (!out || !in)
		abort();
	memset(out, 1 + round + rank, SIZE);
	MPI_Sendrecv(out, SIZE, MPI_CHAR, next, round, in, SIZE, MPI_CHAR, previous, round,
		     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	for (int i = 0; i < SIZE; i++)
		right += in[i] == 1 + round + previous;
	free(out);
	free(in);
	return right;
}

static void misbehave(const char *trouble)
{
	for (int round = 0; !strcmp(trouble, "slow") && round < SLOW_ROUNDS; round++) {
		if (rank == CULPRIT)
			sleep(1);
		pass_buffer(round);
		MPI_Barrier(MPI_COMM_WORLD);
	}
	if (rank == CULPRIT && !strcmp(trouble, "kill"))
		raise(SIGKILL);
	if (rank == CULPRIT && !strcmp(trouble, "nosend")) {
		puts("rank 2 stops");
		fflush(stdout);
		pause();
	}
}

int main(int argc, char **argv)
{
	int total = 0;

	/* So that each free gives registered pages back to the kernel. */
	mallopt(M_MMAP_THRESHOLD, SIZE / 2);
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	for (int round = 0; round < ROUNDS; round++) {
		int right = pass_buffer(round), sum;

		/* The next step's computation, during which UCX's cache keeps the freed regions. */
		usleep(100000);
		MPI_Allreduce(&right, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
		total += sum;
		if (argc > 1 && !round)
			misbehave(argv[1]);
	}
	MPI_Bcast(&total, 1, MPI_INT, 0, MPI_COMM_WORLD);
	MPI_Barrier(MPI_COMM_WORLD);
	printf("{\"kind\": \"rank\", \"rank\": %d, \"arrived\": %d}\n", rank, total);
	return MPI_Finalize();
}

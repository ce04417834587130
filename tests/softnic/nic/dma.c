#include "dma.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "system.h"

int dma_fault_in(uint64_t addr, uint64_t length, bool writable)
{
	uint64_t lead = addr % page_size();

	if (!length || addr + length < addr)
		return EINVAL;
	if (syscall(SYS_madvise, addr - lead, length + lead,
		    writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ))
		return EFAULT;
	return 0;
}

/* Memory is named by a thread, since the process's first one may have ended. */
static size_t gather(void *to, size_t size, const struct iovec *theirs, unsigned count)
{
	ssize_t done = process_vm_readv(gettid(), &(struct iovec){ to, size }, 1, theirs, count, 0);

	return done < 0 ? 0 : (size_t)done;
}

void dma_read(void *to, uint64_t addr, size_t size)
{
	size_t done = gather(to, size, &(struct iovec){ (void *)addr, size }, 1);

	memset((char *)to + done, 0, size - done);
}

void dma_write(uint64_t addr, const void *from, size_t size)
{
	struct iovec theirs[] = { { (void *)addr, size - 1 }, { (void *)(addr + size - 1), 1 } };

	process_vm_writev(gettid(), &(struct iovec){ (void *)from, size }, 1, theirs, COUNT(theirs),
			  0);
}

/* The kernel may copy byte by byte, so a word counts only when two copies of it agree. */
bool dma_read_record(uint64_t addr, uint32_t *value)
{
	struct iovec twice[] = { { (void *)addr, sizeof(*value) },
				 { (void *)addr, sizeof(*value) } };
	uint32_t copies[COUNT(twice)];

	do {
		if (gather(copies, sizeof(copies), twice, COUNT(twice)) != sizeof(copies))
			return false;
	} while (copies[0] != copies[1]);
	*value = be32toh(copies[0]);
	return true;
}

void dma_write_record(uint64_t addr, uint32_t value)
{
	value = htobe32(value);
	dma_write(addr, &value, sizeof(value));
}

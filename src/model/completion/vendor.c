#include "model/completion/vendor.h"

#include "schema/enums.h"

enum certainty { CERTAIN, HIGH, FAIR, LOW };

enum { ANY_STATUS = UINT8_MAX };

#define CAUSE(rule) (UINT64_C(1) << RULE_##rule)
#define KEY_CAUSES (CAUSE(STALE_KEY) | CAUSE(OUT_OF_RANGE) | CAUSE(ACCESS_DENIED) | CAUSE(WRONG_PD))

/* No maker's table of mlx5's codes is public. vendor-codes.md says what each rests on. */
static const struct meaning {
	enum nic nic;
	uint8_t code, status;
	enum certainty certainty;
	uint64_t agrees_with;
	const char *text;
} meanings[] = {
	{ NIC_MLX5, 0x81, WC_RETRY_EXCEEDED, HIGH, CAUSE(PROCESS_DIED),
	  "no answer came; a dead peer, a QP in error and a broken path look alike" },
	{ NIC_MLX5, 0x87, WC_RNR_RETRY_EXCEEDED, FAIR, 0, "the RNR retries ran out" },
	{ NIC_MLX5, 0x88, WC_REMOTE_ACCESS, HIGH, KEY_CAUSES,
	  "the peer refused the key or the range, without telling which" },
	{ NIC_MLX5, 0x89, WC_REMOTE_OPERATION, FAIR, 0, "no more than the status says" },
	{ NIC_MLX5, 0x8a, WC_REMOTE_INVALID, FAIR, CAUSE(ACCESS_DENIED),
	  "no more than the status says, though a missing remote write right has given it" },
	{ NIC_MLX5, 0x51, WC_LOCAL_PROTECTION, FAIR, 0,
	  "that the keys may be sound: it is seen on GPU memory, where PCIe ACS is often to "
	  "blame" },
	{ NIC_MLX5, 0x52, WC_LOCAL_PROTECTION, FAIR, CAUSE(STALE_KEY), "an unknown lkey" },
	{ NIC_MLX5, 0x53, WC_LOCAL_PROTECTION, FAIR, CAUSE(OUT_OF_RANGE),
	  "a buffer that runs past its region's end" },
	{ NIC_MLX5, 0x33, WC_LOCAL_PROTECTION, FAIR, CAUSE(ACCESS_DENIED),
	  "a region that lacks a local right" },
	{ NIC_MLX5, 0x32, WC_LOCAL_PROTECTION, LOW, CAUSE(STALE_KEY), "a receive with a bad lkey" },
	{ NIC_MLX5, 0xf9, WC_FLUSH, HIGH, 0, "a flush after an earlier error" },
	{ NIC_MLX5, 0xf5, WC_FLUSH, FAIR, 0, "a flush after the program moved the QP to ERR" },
	{ NIC_MLX5, 0x93, WC_REMOTE_ABORT, CERTAIN, 0, "a receive that a page fault aborted" },
	{ NIC_MLX5, 0x99, WC_REMOTE_ABORT, CERTAIN, 0, "a receive that a PSN error aborted" },

	{ NIC_EFA, 4, ANY_STATUS, CERTAIN, 0, "a bad address handle" },
	{ NIC_EFA, 5, ANY_STATUS, CERTAIN, KEY_CAUSES, "a bad lkey" },
	{ NIC_EFA, 7, ANY_STATUS, CERTAIN, KEY_CAUSES, "a bad remote key or range" },
	{ NIC_EFA, 8, ANY_STATUS, CERTAIN, CAUSE(PROCESS_DIED), "a reset by the peer" },
	{ NIC_EFA, 9, ANY_STATUS, CERTAIN, CAUSE(PROCESS_DIED), "that the peer has no such QP" },
	{ NIC_EFA, 10, ANY_STATUS, CERTAIN, 0, "that the peer had no receive posted" },
	{ NIC_EFA, 11, ANY_STATUS, CERTAIN, 0, "that the peer's receive was too short" },
	{ NIC_EFA, 13, ANY_STATUS, CERTAIN, CAUSE(PROCESS_DIED),
	  "that the peer stopped answering" },
	{ NIC_EFA, 14, ANY_STATUS, CERTAIN, 0, "that the peer has no address handle for this end" },
	{ NIC_EFA, 15, ANY_STATUS, CERTAIN, 0, "that the peer never answered" },
};

enum nic nic_of(const char *device)
{
	static const struct {
		const char *start;
		enum nic nic;
	} names[] = {
		{ "mlx5", NIC_MLX5 },	{ "efa", NIC_EFA },	{ "mlx4", NIC_OTHER },
		{ "bnxt", NIC_OTHER },	{ "irdma", NIC_OTHER }, { "rxe", NIC_OTHER },
		{ "siw", NIC_OTHER },	{ "hfi1", NIC_OTHER },	{ "hns", NIC_OTHER },
		{ "qedr", NIC_OTHER },	{ "erdma", NIC_OTHER }, { "ionic", NIC_OTHER },
		{ "cxgb4", NIC_OTHER }, { "mana", NIC_OTHER },	{ "iw", NIC_OTHER },
	};

	for (size_t i = 0; device && i < ARRAY_SIZE(names); i++)
		if (!strncmp(device, names[i].start, strlen(names[i].start)))
			return names[i].nic;
	return NIC_UNKNOWN;
}

static const struct meaning *find(struct vendor_code code)
{
	for (const struct meaning *it = meanings; it < meanings + ARRAY_SIZE(meanings); it++)
		if (it->nic == code.nic && it->code == code.code &&
		    (it->status == ANY_STATUS || it->status == code.status))
			return it;
	return NULL;
}

static void describe(struct buf *out, const char *where, const struct meaning *meaning)
{
	static const char *const doubts[] = { [CERTAIN] = "certain",
					      [HIGH] = "a hint, of high confidence",
					      [FAIR] = "a hint, of fair confidence",
					      [LOW] = "a hint, of low confidence" };

	if (meaning)
		buf_addf(out, " %s, vendor code 0x%x means %s (%s).", where, meaning->code,
			 meaning->text, doubts[meaning->certainty]);
}

void vendor_code_explain(struct buf *out, struct vendor_code code)
{
	describe(out, code.nic == NIC_EFA ? "On EFA" : "On mlx5", find(code));
}

void vendor_code_second(struct buf *out, struct vendor_code code, enum rule cause)
{
	const struct meaning *meaning = find(code);

	if (meaning && meaning->agrees_with >> cause & 1)
		vendor_code_explain(out, code);
}

void vendor_code_suppose(struct buf *out, struct vendor_code code)
{
	code.nic = NIC_MLX5;
	describe(out, "If the NIC is a ConnectX (mlx5)", find(code));
}

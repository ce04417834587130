/* The commands that move a QP, whether DEVX or libibverbs made it. */
#include "verbs/address.h"
#include "verbs/devx.h"
#include "verbs/pulse.h"
#include "verbs/qp.h"
#include "verbs/rings.h"

enum { CONTEXT = 0xc0, PEER_GID = 0x140 };
enum { OPTION_READ = 1 << 1, OPTION_ATOMIC = 1 << 2, OPTION_WRITE = 1 << 3 };

FIELD(OPTIONS, 0x80, 32);

FIELD(MTU, 0x40, 3);
FIELD(PEER_QPN, 0xa8, 24);
FIELD(HAS_GRH, 0xe8, 1);
FIELD(PEER_LID, 0xf0, 16);
FIELD(TIMEOUT, 0x100, 5);
FIELD(GID_INDEX, 0x108, 8);
FIELD(PORT, 0x1e8, 8);
FIELD(LOG_READS, 0x388, 3);
FIELD(RETRIES, 0x38d, 3);
FIELD(RNR_RETRIES, 0x390, 3);
FIELD(SEND_PSN, 0x3c8, 24);
FIELD(LOG_PEER_READS, 0x488, 3);
FIELD(READ, 0x490, 1);
FIELD(WRITE, 0x491, 1);
FIELD(ATOMIC, 0x492, 1);
FIELD(RNR_TIMER, 0x4a3, 5);
FIELD(RECEIVE_PSN, 0x4a8, 24);
FIELD(QKEY, 0x540, 32);

/* A right that is set but not asked for counts as given, so that none is wrongly said to lack. */
static void apply_access(struct connection *to, struct bits in)
{
	const struct bits context = bits_from(in, CONTEXT);
	uint32_t options = bits_word(in, OPTIONS);

	to->access &= ~devx_remote_access(options & OPTION_READ, options & OPTION_WRITE,
					  options & OPTION_ATOMIC);
	to->access |= devx_remote_access(bits_get(context, READ), bits_get(context, WRITE),
					 bits_get(context, ATOMIC));
}

static void apply_path(struct connection *to, struct ibv_context *verbs, struct bits context)
{
	const struct bits gid = bits_from(context, PEER_GID);

	to->dest_qpn = bits_word(context, PEER_QPN);
	to->dest_psn = bits_word(context, RECEIVE_PSN);
	to->dest_lid = to->is_ethernet ? 0 : (uint16_t)bits_get(context, PEER_LID);
	to->mtu = mtu_bytes(bits_word(context, MTU));
	to->dest_rd_atomic = (uint8_t)(1U << bits_get(context, LOG_PEER_READS));
	to->min_rnr_timer = bits_byte(context, RNR_TIMER);
	if ((!to->is_ethernet && !bits_get(context, HAS_GRH)) || gid.size < sizeof(to->dest_gid))
		return;
	memcpy(&to->dest_gid, gid.bytes, sizeof(to->dest_gid));
	connection_set_gid_index(to, verbs, bits_byte(context, GID_INDEX));
}

/* False if the command changes nothing that is recorded. */
static bool apply(struct connection *to, struct ibv_context *verbs, struct bits in)
{
	const struct bits context = bits_from(in, CONTEXT);
	const struct firmware_move move = firmware_move_of(command_of(in));
	uint32_t access = to->access;

	if (move.to == QPS_UNKNOWN)
		return false;
	if (move.from != QPS_UNKNOWN)
		apply_access(to, in);
	if (move.from == move.to)
		return to->access != access;
	connection_set_state(to, move.to);
	if (move.to == QPS_INIT) {
		connection_set_port(to, verbs, bits_byte(context, PORT));
		to->qkey = bits_word(context, QKEY);
	} else if (move.to == QPS_RTR) {
		apply_path(to, verbs, context);
	} else if (move.to == QPS_RTS) {
		to->psn = bits_word(context, SEND_PSN);
		to->timeout = bits_byte(context, TIMEOUT);
		to->retry_cnt = bits_byte(context, RETRIES);
		to->rnr_retry = bits_byte(context, RNR_RETRIES);
		to->rd_atomic = (uint8_t)(1U << bits_get(context, LOG_READS));
	}
	return true;
}

struct move {
	struct call call;
	struct ibv_context *verbs;
	const struct device *device;
	struct connection connection;
	struct bits in, out;
};

static void begin_move(const struct move *move)
{
	rings_qp_moving(move->device, move->call.qpn,
			firmware_move_of(command_of(bits_header(move->in))).to);
}

/* True if `connection` has changed. */
static bool end_move(struct move *move, int error)
{
	char known[48];

	snprintf(known, sizeof(known), "state=%s,qp_type=%s", qp_state_name(move->connection.state),
		 qp_type_name(move->connection.type));
	devx_answered(&move->call, error, move->in, move->out, known);
	if (error)
		rings_qp_moved(move->device, move->call.qpn, NULL);
	return !error && apply(&move->connection, move->verbs, move->in);
}

int hook_mlx5dv_devx_qp_modify(struct ibv_qp *verbs, const void *in, size_t in_size, void *out,
			       size_t out_size)
{
	struct qp *qp = qp_of(verbs);

	if (!qp)
		return CALL_OR_ERROR(mlx5dv_devx_qp_modify, verbs, in, in_size, out, out_size);

	struct move move = { call_begin_on_qp("mlx5dv_devx_qp_modify", verbs),
			     verbs->context,
			     qp->sends.device,
			     qp_connection(qp),
			     { in, in_size },
			     { out, out_size } };

	begin_move(&move);
	int result = CALL_OR_ERROR(mlx5dv_devx_qp_modify, verbs, in, in_size, out, out_size);
	KEEP_ERRNO;

	if (end_move(&move, error_of(result)))
		qp_moved(qp, &move.connection);
	return result;
}

static void store(struct direct_object *qp, const struct connection *connection)
{
	const struct qp_identity *identity = &qp->facts.qp.identity;

	tables_lock();
	qp->facts.qp.connection = *connection;
	tables_unlock();
	connection_record(identity, connection);
	if (connection->state == QPS_RTR || connection->state == QPS_RTS)
		pulse_set_up(connection->type == QPT_UD);
	rings_qp_moved(identity->device, identity->qpn, connection);
}

int hook_mlx5dv_devx_obj_modify(void *handle, const void *in, size_t in_size, void *out,
				size_t out_size)
{
	struct direct_object *object = direct_object_of(handle);
	bool is_qp = object && object->facts.kind == DIRECT_QP;
	struct move move = { call_begin("mlx5dv_devx_obj_modify", object ? object->verbs : NULL,
					is_qp ? NULL : handle),
			     .in = { in, in_size }, .out = { out, out_size } };

	if (is_qp) {
		move.call.qpn = object->facts.number;
		move.verbs = object->verbs;
		move.device = object->facts.qp.identity.device;
		tables_lock();
		move.connection = object->facts.qp.connection;
		tables_unlock();
		begin_move(&move);
	}
	int result = CALL_OR_ERROR(mlx5dv_devx_obj_modify, handle, in, in_size, out, out_size);
	KEEP_ERRNO;

	if (!is_qp)
		devx_answered(&move.call, error_of(result), move.in, move.out, NO_ARGUMENTS);
	else if (end_move(&move, error_of(result)))
		store(object, &move.connection);
	return result;
}

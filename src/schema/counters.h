/* The counters of a port that a recorder samples, by the names that the drivers give them. */
#pragma once

enum counter_kind {
	COUNTER_RNR,
	COUNTER_ACCESS,
	COUNTER_TIMEOUT,    /* no acknowledgement came, so we sent again */
	COUNTER_EXHAUSTED,  /* and at last gave up */
	COUNTER_SEQUENCE,   /* a packet went missing or came twice, so the peer was there */
	COUNTER_DAMAGE,	    /* on the cable to the switch */
	COUNTER_CONGESTION, /* which a healthy fabric has too */
	COUNTER_DOWNED,
	COUNTER_KIND_COUNT,
};

/* clang-format off */
#define PORT_COUNTERS(C)                                                                  \
	/* mlx5, and bnxt_re in newer kernels */                                          \
	C(RNR, "rnr_nak_retry_err") C(RNR, "out_of_buffer")                               \
	C(ACCESS, "req_remote_access_errors") C(ACCESS, "resp_remote_access_errors")      \
	C(TIMEOUT, "local_ack_timeout_err") C(TIMEOUT, "roce_adp_retrans")                \
	C(EXHAUSTED, "req_transport_retries_exceeded")                                    \
	C(SEQUENCE, "packet_seq_err") C(SEQUENCE, "implied_nak_seq_err")                  \
	C(SEQUENCE, "out_of_sequence") C(SEQUENCE, "duplicate_request")                   \
	C(CONGESTION, "np_ecn_marked_roce_packets") C(CONGESTION, "rp_cnp_handled")       \
	/* bnxt_re */                                                                     \
	C(RNR, "rnr_naks_rcvd") C(ACCESS, "remote_access_err")                            \
	C(ACCESS, "res_rx_invalid_rkey") C(ACCESS, "res_tx_invalid_rkey")                 \
	C(TIMEOUT, "to_retransmits") C(EXHAUSTED, "max_retry_exceeded")                   \
	C(SEQUENCE, "seq_err_naks_rcvd") C(SEQUENCE, "oos_drop_count")                    \
	C(SEQUENCE, "dup_req")                                                            \
	C(CONGESTION, "rx_ecn_marked_pkts") C(CONGESTION, "rx_cnp_pkts")                  \
	/* irdma */                                                                       \
	C(TIMEOUT, "tcpRetransSegs") C(TIMEOUT, "RetransSegs") C(TIMEOUT, "RTO")          \
	C(CONGESTION, "RxECNMrkd") C(CONGESTION, "cnpHandled")                            \
	/* EFA */                                                                         \
	C(TIMEOUT, "retrans_timeout_events") C(EXHAUSTED, "unresponsive_remote_events")   \
	/* Soft-RoCE, which has duplicate_request too */                                  \
	C(RNR, "rcvd_rnr_err") C(RNR, "send_rnr_err") C(RNR, "retry_rnr_exceeded_err")    \
	C(TIMEOUT, "completer_retry_err") C(EXHAUSTED, "retry_exceeded_err")              \
	C(SEQUENCE, "rcvd_seq_err") C(SEQUENCE, "out_of_seq_request")                     \
	/* hfi1 */                                                                        \
	C(RNR, "RnrNak")                                                                  \
	/* The link's own */                                                              \
	C(DOWNED, "link_downed") C(DAMAGE, "link_error_recovery") C(DAMAGE, "symbol_error") \
	C(DAMAGE, "port_rcv_errors") C(CONGESTION, "port_xmit_discards")
/* clang-format on */

/* Address handles. */
#include "verbs/address.h"
#include "verbs/domain.h"
#include "verbs/object.h"
#include "verbs/survey.h"

struct ibv_ah *hook_ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *path)
{
	struct call call = call_begin_making("ibv_create_ah", pd->context, "ah");
	struct ibv_ah *ah = CALL_OR_NULL(ibv_create_ah, pd, path);
	KEEP_ERRNO;
	int error = error_unless(ah);

	if (call_is_news(&call, error)) {
		survey_ports(pd->context);
		call_record(&call, error, 0, "%s", path_text(path).text);
	}
	if (!ah)
		return NULL;
	struct address_text gid =
		gid_text(path->is_global ? &path->grh.dgid : &(union ibv_gid){ 0 });
	object_made(pd->context, ah,
		    (struct verbs_object){ .kind = OBJECT_AH,
					   .parent = domain_of(pd).id,
					   .dest_lid = path->dlid,
					   .dest_gid = gid.text });
	return ah;
}

/* It makes its handle through ibv_create_ah. */
struct ibv_ah *hook_ibv_create_ah_from_wc(struct ibv_pd *pd, struct ibv_wc *completion,
					  struct ibv_grh *grh, uint8_t port)
{
	struct call call = call_begin("ibv_create_ah_from_wc", pd->context, NULL);

	return call_made(&call, CALL_OR_NULL(ibv_create_ah_from_wc, pd, completion, grh, port),
			 "port_num=%u", port);
}

int hook_ibv_init_ah_from_wc(struct ibv_context *verbs, uint8_t port, struct ibv_wc *completion,
			     struct ibv_grh *grh, struct ibv_ah_attr *path)
{
	struct call call = call_begin("ibv_init_ah_from_wc", verbs, NULL);

	return call_returned(&call,
			     CALL_OR_ERROR(ibv_init_ah_from_wc, verbs, port, completion, grh, path),
			     "port_num=%u", port);
}

int hook_ibv_destroy_ah(struct ibv_ah *ah)
{
	struct call call = object_begin_ending("ibv_destroy_ah", ah->context, ah);

	return object_ended(&call, REAL(ibv_destroy_ah)(ah));
}

#include "job/diff/attribute.h"

#include "model/qp/qp.h"
#include "model/rnr/rnr.h"

const struct attribute_text attribute_texts[ATTRIBUTE_COUNT] = {
#define ATTRIBUTE(id, its_name, its_kind, its_unit, ...) \
	{ .name = (its_name), .kind = CHANGE_##its_kind, .unit = UNIT_##its_unit, __VA_ARGS__ },
#include "job/diff/attributes.def"
#undef ATTRIBUTE
};

uint64_t value_timeout(uint64_t code)
{
	return timeout_of_code(code);
}

uint64_t value_rnr_delay(uint64_t code)
{
	return rnr_delay_of_code((uint32_t)code);
}

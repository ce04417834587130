/* Makes a structure of TP_STRUCT__entry. */
#define __field(type, name) type name;
#define __array(type, name, count) type name[count];
#define __string(name, source) uint32_t rdmatrace_place_of_##name;
#define __dynamic_array(type, name, count) uint32_t rdmatrace_place_of_##name;

#undef RDMATRACE_CLASS
#define RDMATRACE_CLASS(name, proto, fields, assign)      \
	struct RDMATRACE_NAME(entry, name) {              \
		struct rdmatrace_common rdmatrace_common; \
		RDMATRACE_UNWRAP fields                   \
	};

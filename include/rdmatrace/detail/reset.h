/* Forgets what the last reading of a trace header made of the macros. */
#undef RDMATRACE_CLASS
#undef RDMATRACE_PRINT
#undef RDMATRACE_EVENT
#undef RDMATRACE_DEFINE_ENUM

#undef __field
#undef __array
#undef __string
#undef __dynamic_array

#undef __entry
#undef __assign_str
#undef __get_str
#undef __get_dynamic_array
#undef __get_dynamic_array_len
#undef __print_symbolic
#undef __print_flags
#undef __print_array
#undef __print_hex

/* The pool's completion channels, CQs and SRQs. */
#pragma once

void make_channel(void);
void make_cq(void);
void use_cq(void);
void make_srq(void);
void use_srq(void);

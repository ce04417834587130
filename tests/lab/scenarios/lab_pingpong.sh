# shellcheck shell=bash
# The lab itself: verbs work on Soft-RoCE for a user who is not root.
rxe_up
as_nobody ibv_rc_pingpong -d rxe0 -g 1 -n 10 >server &
wait_for grep -q ':4853 .* 0A ' /proc/net/tcp /proc/net/tcp6 # Listening on its port, 18515.
as_nobody ibv_rc_pingpong -d rxe0 -g 1 -n 10 127.0.0.1 >client
wait $!
grep -q '^10 iters' client

"""A connection that breaks after a call was given up. The traces are built."""

import pytest
from nfstrace import Trace
from tool import only, report


@pytest.mark.parametrize(
    "given_up, seconds_later, blamed", [(True, 0.1, True), (True, 6, False), (False, 0.1, False)]
)
def test_only_a_call_given_up_just_before_is_suspected(given_up, seconds_later, blamed):
    t = Trace()
    a = t.warm_up()[0]
    t.send(a)
    if given_up:
        t.call_event("mrs_zap", a)
    else:
        t.reply(a)
    t.local(a, last="wc_li_wake" if given_up else "wc_li_done")
    t.wait(seconds_later)
    t.transport_completion("wc_receive", 5)
    t.closing("forced")
    t.tear_down()
    message = only(report(t.text()), "connection-lost")["message"]
    assert (f"key {a.handle:#x} withdrawn" in message) == blamed

"""What holds for every boot and every scenario."""

from lab import RESULTS, Run


def test_the_guest_ends_with_no_kernel_warning(guests, kernel):
    assert guests[kernel] == 0, f"see {RESULTS / kernel / 'console.log'}"


def test_the_script_succeeds(guests, kernel, scenario):
    Run(kernel, scenario).check()

from threading import Event

import pytest

from wilt_exp.base.threads import map_in_order


def test_work_that_is_under_way_learns_of_a_failure():
    def work(block):
        if block == 0:
            raise ValueError("broken")
        told.append(ended.wait(30))

    told, ended = [], Event()
    with pytest.raises(ValueError, match="broken"):
        list(map_in_order(work, range(9), 2, ended))
    assert told == [True]

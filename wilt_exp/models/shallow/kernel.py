"""The fused kernel: one round over a population, which several threads may make at once."""

from wilt_exp.base.arrays import Array, Floats, Ints
from wilt_exp.models.compiling import cached_kernel
from wilt_exp.models.shallow.layout import RUNNING
from wilt_exp.models.shallow.lbfgs import iterate
from wilt_exp.models.shallow.simd import address, exchange, shifted

LOCK_STRIDE = 8
"""Locks lie a cache line apart."""


@cached_kernel
def advance(
    members: Array,
    state: Floats,
    data: Floats,
    curves: Floats,
    locks: Ints,
    work: Floats,
    rounds: Ints,
) -> int:
    """Give an iteration to each running member whose share no other thread holds.

    Makes `rounds[0]` rounds, a number that another thread may lower meanwhile, or fewer if
    there is nothing to do. Returns how many members the last round advanced.
    """
    shares, made, advanced = len(locks) // LOCK_STRIDE, 0, 1
    while made < rounds[0] and advanced:
        made, advanced = made + 1, 0
        for share in range(shares):
            lock = shifted(address(locks), share * LOCK_STRIDE)
            if exchange(lock, 1):
                continue
            first, end = share * len(members) // shares, (share + 1) * len(members) // shares
            for number in range(first, end):
                member = members[number]
                if member.stop == RUNNING:
                    own_state = shifted(address(state), member.state_at)
                    own_curves = shifted(address(curves), member.curves_at)
                    iterate(member, own_state, address(data), own_curves, address(work))
                    advanced += 1
            exchange(lock, 0)
    return advanced

"""Reads orders as lines of JSON, the first of which holds the settings, and replies likewise."""

import gc
import json
import os
import sys

from wilt_exp.base.arrays import Json


def main() -> None:
    gc.set_threshold(200_000, 20, 100)
    # Whatever wandb and its own processes print goes to the log, not among the replies.
    replies = os.dup(1)
    os.dup2(2, 1)
    from wilt_exp.trackers.wandb.sender.sender import Sender

    def reply(message: Json) -> None:
        os.write(replies, json.dumps(message).encode() + b"\n")

    orders = map(json.loads, sys.stdin.buffer)
    sender = Sender(next(orders), reply)
    try:
        for order in orders:
            getattr(sender, order["method"])(**order["arguments"])
    finally:
        sender.abandon_live()
        gc.freeze()


main()

"""Spends its time in Python stacks that are known. The argument chooses which."""

import asyncio
import os
import sys
import threading
import time
import zlib

TEXT = " ".join(str(n * n) for n in range(20000)).encode()
SECONDS = float(os.getenv("SECONDS_EACH", "0.15"))


def burn():
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        sum_of_squares = 0
        for number in range(3000):  # the hot lines
            sum_of_squares += number * number


class Shape:
    def __init__(self):
        self.area()

    def area(self):
        def nested():
            burn()

        nested()

    @staticmethod
    def größe_测试_𠀀():
        burn()


def generator():
    burn()
    yield


def delegator():
    yield from generator()


async def inner_coroutine():
    await asyncio.sleep(0)
    burn()


async def outer_coroutine():
    await inner_coroutine()


def key(number):
    burn()
    return number


def sorter():
    sorted([1], key=key)


def packer():
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        zlib.compress(TEXT)


def in_thread():
    burn()


def in_child():
    burn()


def descend(depth):
    return descend(depth - 1) if depth else burn()


def shapes():
    Shape()
    Shape.größe_测试_𠀀()
    list(delegator())
    asyncio.run(outer_coroutine())
    sorter()
    packer()
    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()
    if not os.fork():
        in_child()
        os._exit(0)
    os.wait()
    descend(900)


def call_even(function):
    function()


def call_odd(function):
    function()


def churn():
    """Each function dies before the next is made, which mostly gets its address."""
    end, number = time.thread_time() + 4 * SECONDS, 0
    while time.thread_time() < end:
        number += 1
        parity, caller = ("odd_", call_odd) if number % 2 else ("even", call_even)
        source = f"def made_{parity}():\n    for _ in range(4000): pass"
        space = {}
        exec(compile(source, f"{parity}.py", "exec"), space)
        caller(space.popitem()[1])


def churn_of_files():
    """The same, where only the end of the file's name tells them apart, whatever its length."""
    for depth in (1, 30, 100):
        end, number = time.thread_time() + SECONDS, 0
        while time.thread_time() < end:
            number += 1
            # Not by turns, as a few addresses may be used in a round.
            parity, caller = ("odd_", call_odd) if number % 7 < 3 else ("even", call_even)
            space = {}
            exec(compile("def loaded():\n    for _ in range(4000): pass",
                         f"{'/d' * depth}/{parity}.py", "exec"), space)
            caller(space.popitem()[1])


def sleeper():
    time.sleep(60)


def writer():
    os.write(2, b"")


def contend():
    threads = [threading.Thread(target=in_thread) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    writer()


def serve():
    """Prints Python's own account of a thread that waits, and then works until it is killed."""
    thread = threading.Thread(target=sleeper)
    thread.start()
    time.sleep(0.1)
    frame, account = sys._current_frames()[thread.ident], []
    while frame:
        account.append(f"{frame.f_code.co_filename}:{frame.f_lineno}")
        frame = frame.f_back
    print(*account, flush=True)
    while True:
        sorter()


globals()[sys.argv[1]]()

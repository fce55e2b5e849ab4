"""run.py PLUMB [PART...]: the benchmarks. docs/performance.md explains the figures."""

import os
import sys
import tempfile

import anywhere
import languages
import memory
import reading
import recording
import scaling
import traces
import tracing
import views
import waiting

PARTS = {part.__name__: part.run
         for part in (reading, scaling, recording, languages, tracing, waiting, memory, anywhere,
                      views, traces)}


def main(plumb: str, parts: list[str]) -> None:
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"There is no part called {', '.join(unknown)}. There are: {', '.join(PARTS)}")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(HOME=scratch, XDG_CACHE_HOME=f"{scratch}/cache")
        for part in parts or PARTS:
            PARTS[part](plumb)


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]), sys.argv[2:])

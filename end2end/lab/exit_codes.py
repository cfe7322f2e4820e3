"""How a command that runs in a namespace of its own ends."""

import signal
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

from lab.places import LabError


def run_and_exit(command: Callable[[], int]) -> NoReturn:
    # The first process of a namespace is deaf to any signal that it has no handler for.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        sys.exit(command())
    except KeyboardInterrupt:
        sys.exit(130)
    except (LabError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        # Python's own exit code for this is 1, which in the lab means harm.
        traceback.print_exc()
        sys.exit(2)

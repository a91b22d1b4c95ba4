"""How many calls one process can have in flight. Each takes a socket, which counts as an open file."""

import resource

WANTED_FILES = 8192
OTHER_FILES = 64  # the database, django-q2's pipes, the sandbox


def allow_many_sockets() -> None:
    """Most systems start a process with 1,024 files or fewer, and let it ask for more."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if allowed < WANTED_FILES:
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (WANTED_FILES if most == resource.RLIM_INFINITY else min(most, WANTED_FILES), most)
        )


def most_calls() -> int:
    """Half of the files: sockets to one provider lie open for a few seconds while the calls go to another."""
    return max(1, (resource.getrlimit(resource.RLIMIT_NOFILE)[0] - OTHER_FILES) // 2)

"""The names that a server answers to while it has no public address."""

import socket

import psutil

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def own_names(listening_on: str) -> list[str]:
    """Not every name: any web page could then point its own at this machine, and reach it through a browser."""
    name = socket.gethostname()
    interfaces = [one for ones in psutil.net_if_addrs().values() for one in ones]
    addresses = [one.address.partition("%")[0] for one in interfaces if one.family in (socket.AF_INET, socket.AF_INET6)]
    hosts = [listening_on, name, f"{name}.local", socket.getfqdn(), *addresses]
    return [f"[{host}]" if ":" in host else host for host in hosts]

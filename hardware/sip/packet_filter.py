"""Keeps RTP to the address that the operator named, since the stack binds it to every one."""

import ctypes
import socket
import struct
import sys
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

# From Linux's filter.h and socket.h.
_LOAD_WORD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_IP_HEADER = 2**32 - 0x100000
_ATTACH_FILTER = 26

_DESTINATION = {4: 16, 6: 24}  # bytes into the header


def restrict_ports(host: str, ports: tuple[int, int]) -> None:
    """Have Linux drop what comes to our UDP sockets on these ports by any other address."""
    if sys.platform != "linux" or ip_address(host).is_unspecified:
        return
    steps = _only_to(host)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):  # not a socket, or closed since
            borrowed = socket.socket(fileno=int(descriptor.name))
            try:
                is_udp = borrowed.proto == socket.IPPROTO_UDP
                if is_udp and ports[0] <= borrowed.getsockname()[1] <= ports[1]:
                    borrowed.setsockopt(socket.SOL_SOCKET, _ATTACH_FILTER, program)
            finally:
                borrowed.detach()


def _only_to(host: str) -> list[tuple[int, int, int, int]]:
    """A packet filter that compares the destination with the host, a word at a time."""
    address, steps = ip_address(host), []
    for n, (word,) in enumerate(struct.iter_unpack(">I", address.packed)):
        place = _IP_HEADER + _DESTINATION[address.version] + 4 * n
        steps += [(_LOAD_WORD, 0, 0, place), (_JUMP_IF_EQUAL, 1, 0, word), (_RETURN, 0, 0, 0)]
    return [*steps, (_RETURN, 0, 0, 0xFFFF)]

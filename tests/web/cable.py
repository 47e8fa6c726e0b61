"""A network between a browser and the service, on loopback, that can be cut and mended."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


class Cable(ThreadingTCPServer):
    """While it is `cut`, nothing passes and neither end is told, as when a plug is pulled."""

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.far_end = "127.0.0.1", urlsplit(url).port
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.cut = False
        self.removed = threading.Event()


class _Relay(BaseRequestHandler):
    def handle(self):
        cable, near = self.server, self.request
        with suppress(OSError), socket.create_connection(cable.far_end) as far:
            while not cable.removed.wait(0.05 if cable.cut else 0):
                for end in select.select([] if cable.cut else [near, far], [], [], 0.05)[0]:
                    if not (data := end.recv(65536)):
                        return
                    (far if end is near else near).sendall(data)


@contextmanager
def cable_to(url):
    with Cable(url) as cable:
        threading.Thread(target=cable.serve_forever).start()
        try:
            yield cable
        finally:
            cable.removed.set()
            cable.shutdown()

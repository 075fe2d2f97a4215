"""A link between a browser and a stack that loses or holds up what forms send."""

import contextlib
import socket
import socketserver
import threading
from urllib.parse import urlsplit


def reply(status, body):
    return f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n{body}".encode()


PROXY_PAGE = reply("504 Gateway Timeout", "<h1>504</h1>")
CATALOG_SILENT = reply("503 Service Unavailable", '{"error": {"status": "UNAVAILABLE", "message": "No answer."}}')
"""What the gateway says when the catalog's reply does not reach it."""


class BadLink(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, stack_url):
        super().__init__(("127.0.0.1", 0), Passing)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.gateway = (urlsplit(stack_url).hostname, urlsplit(stack_url).port)
        self.in_place_of_replies = None
        """Until the page settles a request, a form gets these bytes and a closed connection in place of its reply."""
        self.loses_only_one = False
        self.refuses_settling = False
        self.passes_forms = threading.Event()
        """While it is clear, forms wait here. They reach the gateway later, even if the browser has given up."""
        self.passes_forms.set()
        self.form_arrived = threading.Event()
        self.form_answered = threading.Event()

    def lose_replies(self, instead=b"", only_one=False):
        self.loses_only_one = only_one
        self.form_answered.clear()
        self.in_place_of_replies = instead

    def hold_forms(self):
        self.form_arrived.clear()
        self.form_answered.clear()
        self.passes_forms.clear()


class Passing(socketserver.BaseRequestHandler):
    """One connection."""

    def handle(self):
        self.carries_form = False
        with socket.create_connection(self.server.gateway) as gateway:
            replies = threading.Thread(target=self.pass_replies, args=[gateway], daemon=True)
            replies.start()
            with contextlib.suppress(OSError):
                self.pass_requests(gateway)
            if self.carries_form:
                replies.join(15)
            with contextlib.suppress(OSError):
                gateway.shutdown(socket.SHUT_RDWR)

    def pass_requests(self, gateway):
        link = self.server
        while data := self.request.recv(65536):
            if b":settle HTTP/1.1" in data:
                if link.refuses_settling:
                    return
                link.in_place_of_replies = None
            if b"\r\ndicast-request-id:" in data.lower():
                self.carries_form = True
                link.form_arrived.set()
                link.passes_forms.wait(15)
            gateway.sendall(data)

    def pass_replies(self, gateway):
        link = self.server
        with contextlib.suppress(OSError):
            while data := gateway.recv(65536):
                if self.carries_form:
                    self.carries_form = False
                    instead = link.in_place_of_replies
                    if link.loses_only_one:
                        link.in_place_of_replies = None
                    link.form_answered.set()
                    if instead is not None:
                        self.request.sendall(instead)
                        break
                self.request.sendall(data)
            self.request.shutdown(socket.SHUT_RDWR)


@contextlib.contextmanager
def bad_link(stack_url):
    with BadLink(stack_url) as link:
        threading.Thread(target=link.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield link
        finally:
            link.passes_forms.set()
            link.shutdown()

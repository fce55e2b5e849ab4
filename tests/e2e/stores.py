"""A stand-in for a store of profiles, and a reader of protobuf's wire format."""

import gzip
import ssl
import threading
import time
from collections import defaultdict, namedtuple
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

Request = namedtuple("Request", "path headers body status time")


def read_number(data, at):
    number = shift = 0
    while True:
        number |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return number, at


def fields_of(data):
    """The values of each field, by its number."""
    found, at = defaultdict(list), 0
    while at < len(data):
        tag, at = read_number(data, at)
        value, at = (8, at) if tag & 7 == 1 else read_number(data, at)
        if tag & 7:
            value, at = data[at:at + value], at + value
        found[tag >> 3].append(value)
    return found


def numbers_in(packed):
    at = 0
    while packed and at < len(packed[0]):
        number, at = read_number(packed[0], at)
        yield number


def pprof_samples(data):
    """The count, the labels and the names of each."""
    profile = fields_of(gzip.decompress(data))
    texts = [text.decode() for text in profile[6]]
    names = [texts[fields_of(function)[2][0]] for function in profile[5]]
    locations = [[names[fields_of(line)[1][0] - 1] for line in fields_of(location)[4]]
                 for location in profile[4]]
    for sample in map(fields_of, profile[2]):
        labels = {texts[label[1][0]]: texts[label[2][0]] if label[2] else sum(label[3])
                  for label in map(fields_of, sample[3])}
        yield (next(numbers_in(sample[2])), labels,
               [name for each in numbers_in(sample[1]) for name in locations[each - 1]])


def otlp_sample_count(data):
    return sum(next(numbers_in(fields_of(sample)[4]))
               for resource in fields_of(data)[1] for scope in fields_of(resource)[2]
               for profile in fields_of(scope)[2] for sample in fields_of(profile)[2])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, headers = self.server.answers.pop(0) if self.server.answers else (200, {})
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        self.server.requests.append(
            Request(self.path, self.headers, body, status, time.monotonic()))
        self.send_response(status)
        for name, value in {**headers, "Content-Length": "0"}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def store(*answers, certificate=None):
    """It gives those statuses and headers, and then 200."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.requests = list(answers), []
        server.url = f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}"
        if certificate:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
            context.load_cert_chain(certificate)
            context.verify_mode = ssl.CERT_REQUIRED
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.shutdown()

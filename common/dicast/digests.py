import hashlib

from dicast.v1.files_pb2 import Digest


def digest_of(content: bytes) -> Digest:
    return Digest(hash=hashlib.sha256(content).hexdigest(), size=len(content))

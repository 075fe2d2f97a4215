"""Makes the S3 client from the settings, and turns its failures into a cause and a way out."""

import contextlib
import logging
import re
import ssl
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import urllib3
from minio import Minio
from minio.error import InvalidResponseError, MinioException, S3Error
from minio.helpers import check_bucket_name

from dicast import tls
from dicast.errors import Invalid, NotFound, Unavailable, quoted
from dicast.settings import setting

DEFAULT_REGION = "us-east-1"
AWS_REGION_IN_HOST = re.compile(r"[.-]([a-z]{2}(?:-[a-z]+)+-\d+)\.(?:vpce\.)?amazonaws\.com(?:\.cn)?$")
log = logging.getLogger(__name__)


class Misconfigured(Unavailable):
    """S3 will go on refusing until the operator acts. To callers it is an outage: their requests are not at fault."""


class Connections(urllib3.PoolManager):
    def __init__(self, count: int) -> None:
        super().__init__(
            maxsize=count,
            timeout=urllib3.Timeout(5, read=20),
            retries=urllib3.Retry(total=2, backoff_factor=0.1, status_forcelist=[500, 502, 503, 504]),
            # Made once, or every connection would read all the authorities again.
            ssl_context=ssl.create_default_context(cafile=tls.authorities()),
        )

    def urlopen(self, method: str, url: str, redirect: bool = True, **options: Any) -> urllib3.BaseHTTPResponse:  # type: ignore[override]
        # On a kept connection, Garage holds back the end of a small body until a delayed ACK, 40 ms later.
        # The header is added after the SDK has signed the request, because proxies remove it.
        if method == "GET":
            options["headers"]["Connection"] = "close"
        return super().urlopen(method, url, redirect, **options)


def s3_client(connections: urllib3.PoolManager) -> Minio:
    try:
        url = urlsplit(setting("S3_URL"))
        if url.scheme not in ("http", "https") or not url.hostname:
            raise Invalid("DICAST_S3_URL must look like https://HOST:PORT.")
        if url.scheme == "http":
            tls.check_plaintext([url.hostname], "S3_URL", "Start it with https://")
        region = region_for(url.hostname)
        return Minio(
            url.netloc.replace(f"s3-{region}.amazonaws.", f"s3.{region}.amazonaws."),  # the SDK garbles the old form
            access_key=setting("S3_ACCESS_KEY"),
            secret_key=setting("S3_SECRET_KEY"),
            secure=url.scheme == "https",
            region=region,
            http_client=connections,
        )
    except ValueError as error:
        raise Invalid(
            f"DICAST_S3_URL or DICAST_S3_REGION cannot be used ({error}). "
            "The URL must look like https://HOST:PORT, without the bucket or the keys."
        ) from None


def region_for(host: str) -> str:
    """Returns the region to use. The SDK builds an AWS host's name from the region, so the two must agree."""
    in_host = AWS_REGION_IN_HOST.search(host)
    region = setting("S3_REGION", in_host[1] if in_host else DEFAULT_REGION)
    if in_host and region != in_host[1]:
        raise Invalid(
            f"DICAST_S3_URL is in the region {in_host[1]}, but DICAST_S3_REGION is {quoted(region)}. "
            "Give the URL of the bucket's region, and unset DICAST_S3_REGION."
        )
    return region


def bucket_name() -> str:
    name = setting("S3_BUCKET", "dicast")
    try:
        check_bucket_name(name)
    except ValueError:
        raise Invalid(f"DICAST_S3_BUCKET must be only the name of a bucket, not {quoted(name)}.") from None
    return name


@contextlib.contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except (MinioException, urllib3.exceptions.HTTPError) as error:
        if isinstance(error, S3Error) and error.code == "NoSuchKey":
            raise NotFound("A stored file is missing from S3. Tell the administrator.") from None
        log.warning("S3 failed: %s", error)
        if cause := lasting_cause(error):
            raise Misconfigured(f"The file store (S3) {cause}") from None
        raise Unavailable("The file store (S3) is not answering. Try again in a moment.") from None


def lasting_cause(error: Exception) -> str | None:
    """Returns the cause and the way out, or None for a failure that may pass by itself."""
    if isinstance(error, S3Error):
        return cause_of_refusal(error)
    if isinstance(error, InvalidResponseError):
        status = re.search(r"Response code: (\d+)", str(error))
        if status and status[1] == "413":
            return "is behind a proxy that refuses large files. Lift its limit (in nginx, `client_max_body_size 0`)."
        if status and status[1] in ("400", "401", "403", "404", "405"):
            return f"answered with a page of HTTP {status[1]} that is not S3's. Check DICAST_S3_URL and any proxy."
    if isinstance(error, urllib3.exceptions.MaxRetryError) and isinstance(error.reason, urllib3.exceptions.SSLError):
        failure = error.reason.args[0]
        if isinstance(failure, ssl.SSLCertVerificationError):
            return (
                f"has a certificate that is not trusted ({failure.verify_message}). "
                "Name its authority in DICAST_TLS_CA, and use the certificate's host name in DICAST_S3_URL."
            )
        if re.search("WRONG_VERSION_NUMBER|record layer failure", str(failure)):
            return "does not speak TLS on that port. Check the scheme and the port of DICAST_S3_URL."
    return None


def cause_of_refusal(error: S3Error) -> str | None:
    """Explains a refusal. AWS and MinIO have a code for each cause, and Garage tells them apart in its message."""
    said = f"{error.code}: {error.message}"
    if error.code == "NoSuchBucket":
        return f"has no bucket {bucket_name()}. Create it, or set DICAST_S3_BUCKET."
    if error.code in ("AuthorizationHeaderMalformed", "PermanentRedirect", "InvalidRegion", "InvalidRegionName"):
        in_body = re.search(r"<Region>([\w-]+)</Region>", error.response.data.decode(errors="replace"))
        region = in_body[1] if in_body else error.response.headers.get("x-amz-bucket-region", "the bucket's region")
        return f"expects another region. Set DICAST_S3_REGION to {region}. On AWS, give that region's URL too."
    if re.search("RequestTimeTooSkewed|Date is too old", said):
        theirs = error.response.headers.get("date", "unknown")
        return f"has a clock that is too far from that of testfiles (its time is {theirs}). Set both clocks by NTP."
    if re.search("InvalidAccessKeyId|No such key", said):
        return "does not know the access key. Check DICAST_S3_ACCESS_KEY."
    if re.search("SignatureDoesNotMatch|Invalid signature", said):
        return (
            "refused the signature. Check DICAST_S3_SECRET_KEY. "
            "A proxy must pass on the Host header unchanged (in nginx, `proxy_set_header Host $http_host`)."
        )
    if error.code == "AccessDenied":
        return f"denies this key access to the bucket {bucket_name()}. Allow it to read, write, list and delete there."
    return None

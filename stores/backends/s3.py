"""S3: a folder of numbered JSON Lines objects for each store, under `PREFIX/logwitness/RUN/CELL/STORE/`."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, Self

from logwitness.base.errors import Invalid
from logwitness.stores.backends.address import StoreAddress
from logwitness.stores.backends.server import ANSWER_S, CONNECT_S, URL_KEYS, UrlForm, as_os_errors, driver

_SHAPE = re.compile(r"[\w.-]+(?:/[^?]*)?")
_URLS = UrlForm(("s3",), "s3://bucket/prefix", _SHAPE, "Give the server as `endpoint`, and keys as for the AWS tools.")
_ENDPOINT = re.compile(r"https?://[^@\s]+")
_OBJECT = re.compile(r"(\d{8})\.jsonl")
_ATTEMPTS = 3
_making_a_client = threading.Lock()  # boto3's default session is not safe for threads, as on a Dask worker.


class S3Backend:
    options = (*URL_KEYS, "endpoint")
    uses_disk = False

    def __init__(self, bucket: str, folder: str, endpoint: str | None) -> None:
        self._boto3 = driver("boto3", "s3")
        self.bucket, self.folder, self._endpoint = bucket, folder, endpoint
        self._next: int | None = None
        """The number of the next object, once that is known."""

    @staticmethod
    def check_options(options: Mapping[str, Any]) -> None:
        _URLS.check_options(options)
        if options.keys().isdisjoint(URL_KEYS):
            raise Invalid("the key 'url' is missing", f"Add `url: {_URLS.example}`, or `url_env`.")
        if "endpoint" in options and not _ENDPOINT.fullmatch(str(options["endpoint"])):
            raise Invalid("this is not the URL of a server", "Write it like http://127.0.0.1:9000.", ("endpoint",))

    @classmethod
    def from_address(cls, address: StoreAddress) -> Self:
        bucket, _, prefix = _URLS.url(address.options).removeprefix("s3://").partition("/")
        folder = "/".join(filter(None, [prefix.strip("/"), "logwitness", *address.safe_names]))
        return cls(bucket, f"{folder}/", address.options.get("endpoint"))

    def append(self, data: bytes) -> None:
        with self._asking():
            if self._next is None:
                self._next = max(self._numbers(), default=-1) + 1
            if data or not self._next:
                # botocore sends even an empty body with `Expect: 100-continue`, which can stall the next write.
                body = {"Body": data} if data else {}
                self._client.put_object(Bucket=self.bucket, Key=self._key(self._next), **body)
                self._next += 1

    def scan(self) -> Iterator[bytes]:
        with self._asking():
            numbers = self._numbers()
            for number in numbers:
                yield self._client.get_object(Bucket=self.bucket, Key=self._key(number))["Body"].read()
        if not numbers or numbers[-1] >= len(numbers):
            raise FileNotFoundError(f"objects under {self.folder} are missing")

    def erase(self) -> None:
        self.remove()
        self.append(b"")

    def remove(self) -> bool:
        """The first object goes first, so that a store which is half removed does not look whole."""
        with self._asking():
            for number in (numbers := self._numbers()):
                self._client.delete_object(Bucket=self.bucket, Key=self._key(number))
        self._next = 0
        return bool(numbers)

    def _numbers(self) -> list[int]:
        """List the store's own objects. Any other in its folder is neither read nor removed."""
        pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=self.folder)
        names = (entry["Key"].removeprefix(self.folder) for page in pages for entry in page.get("Contents", ()))
        return sorted(int(match[1]) for name in names if (match := _OBJECT.fullmatch(name)))

    def _key(self, number: int) -> str:
        return f"{self.folder}{number:08}.jsonl"

    @cached_property
    def _client(self) -> Any:
        from botocore.config import Config

        retries = {"total_max_attempts": _ATTEMPTS, "mode": "standard"}
        config = Config(connect_timeout=CONNECT_S, read_timeout=ANSWER_S, retries=retries)
        with _making_a_client:
            return self._boto3.client("s3", endpoint_url=self._endpoint, config=config)

    def _asking(self) -> AbstractContextManager[None]:
        from botocore.exceptions import BotoCoreError, ClientError

        return as_os_errors((BotoCoreError, ClientError))

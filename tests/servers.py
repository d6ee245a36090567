"""Real servers on loopback, as fixtures. A test that needs one which is not installed is skipped, with the reason."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass

import pytest
from processes import wait_until

import logwitness

S3_ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "dummy-key",
    "AWS_SECRET_ACCESS_KEY": "dummy-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "NO_PROXY": "127.0.0.1",
}


@dataclass
class Served:
    store: dict
    """The keys of a store on it."""
    client: object
    names: object
    """A function that lists its tables, keys or objects."""


def installed(backend):
    from logwitness.sim.engines.drill.play import find_installations

    try:
        return find_installations([backend])[backend]
    except logwitness.OutsideError as error:
        pytest.skip(str(error))


@contextmanager
def running(backend):
    """Start a durable server as a drill does."""
    from logwitness.sim.engines.drill.sandbox import Sandbox

    installation = installed(backend)
    with Sandbox() as sandbox, closing(installation.new_server(sandbox, "test", 0.0)) as server:
        server.wait_until_ready()
        yield server


def url_of(backend, server):
    user, path = ("logwitness", "postgres") if backend == "postgres" else ("", "0")
    return f"{backend}://{user}:{server.password}@127.0.0.1:{server.port}/{path}"


@contextmanager
def _served(backend, names):
    variable = f"TEST_{backend.upper()}"
    with running(backend) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv(variable, url_of(backend, server))
        yield Served({"backend": backend, "url_env": variable}, server.connection, lambda: names(server.connection))


@pytest.fixture(scope="session")
def postgres():
    query = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    with _served("postgres", lambda client: {name for (name,) in client.execute(query)}) as served:
        yield served


@pytest.fixture(scope="session")
def redis():
    with _served("redis", lambda client: {key.decode() for key in client.scan_iter()}) as served:
        yield served


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """MinIO if it is on the PATH, and otherwise moto."""
    import boto3
    from botocore.config import Config

    port, folder = free_port(), tmp_path_factory.mktemp("s3")
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    if minio := shutil.which("minio"):
        command = [minio, "server", "data", "--address", f"127.0.0.1:{port}", "--certs-dir", "certs"]
    keys = {"MINIO_ROOT_USER": "dummy-key", "MINIO_ROOT_PASSWORD": "dummy-secret"}
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in (S3_ENVIRONMENT | keys | {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}).items():
            patch.setenv(name, value)
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                wait_until(lambda: _listens(port))
                endpoint, bucket = f"http://127.0.0.1:{port}", f"logs-{secrets.token_hex(4)}"
                client = boto3.client("s3", endpoint_url=endpoint, config=Config(retries={"max_attempts": 8}))
                client.create_bucket(Bucket=bucket)

                def names():
                    return {each["Key"] for each in client.list_objects_v2(Bucket=bucket).get("Contents", ())}

                yield Served({"backend": "s3", "url": f"s3://{bucket}/team a", "endpoint": endpoint}, client, names)
            finally:
                server.kill()

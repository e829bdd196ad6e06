"""PostgreSQL, S3 and Redis servers that last as long as a `with` block.

`python -m tests.live.parts COMMAND...` runs a command with TEST_DATABASE_URL set to such a PostgreSQL.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import boto3
import psycopg
from moto.server import ThreadedMotoServer

from tests.live.server import wait_for
from tests.parts import require


@contextmanager
def postgres():
    with postgres_server() as server:
        yield server.url


@contextmanager
def postgres_server():
    """One that can be stopped, or made to refuse writes."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")) or [shutil.which("pg_ctl")]
    pg_ctl = require(found[-1], "needs PostgreSQL's server programs")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*words):
            subprocess.run([pg_ctl, "-D", "data", *words], cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        def start():
            control("start", "-w", "-l", "log", "-o", f"-k {folder} -c listen_addresses= -c max_connections=200")

        @contextmanager
        def stopped():
            control("stop", "-m", "fast")
            try:
                yield
            finally:
                start()

        def execute(*statements):
            with psycopg.connect(host=folder, user="postgres", autocommit=True) as connection:
                for statement in statements:
                    connection.execute(statement)

        @contextmanager
        def setting(name, value):
            """It holds for the connections that are open too."""

            def reload(statement):
                execute(statement, "SELECT pg_reload_conf()", "SELECT pg_sleep(0.1)")

            reload(f"ALTER SYSTEM SET {name} = '{value}'")
            try:
                yield
            finally:
                reload(f"ALTER SYSTEM RESET {name}")

        @contextmanager
        def standby():
            """As the old primary is after a failover. It is promoted at the end."""
            with stopped():
                Path(folder, "data/standby.signal").touch()
            try:
                yield
            finally:
                control("promote", "-w")

        control("initdb", "-o", "-U postgres -A trust -E UTF8 --no-sync")
        start()
        try:
            url, faults = f"postgres://postgres@/{folder}/postgres", {"setting": setting, "standby": standby}
            yield SimpleNamespace(url=url, socket_folder=folder, stopped=stopped, execute=execute, **faults)
        finally:
            control("stop", "-m", "immediate")


@contextmanager
def s3():
    """The variables that point a site at an empty bucket."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = "http://{}:{}".format(*server.get_host_and_port())
    try:
        keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
        boto3.client("s3", "us-east-1", endpoint_url=url, **keys).create_bucket(Bucket="files")
        yield {name.upper(): value for name, value in keys.items()} | {
            "S3_URL": "s3://files/site",
            "AWS_ENDPOINT_URL": url,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
    finally:
        server.stop()


@contextmanager
def redis(program, path):
    with subprocess.Popen(
        [program, "--port", "0", "--unixsocket", path, "--save", ""], stdout=subprocess.DEVNULL
    ) as server:
        try:
            wait_for(path.exists)
            yield server
        finally:
            server.terminate()


if __name__ == "__main__":
    with postgres() as database:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"TEST_DATABASE_URL": database}))

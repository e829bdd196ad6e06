"""Storage on S3, with the site's own settings."""

import subprocess
import sys

import pytest

from tests.live.parts import s3
from tests.live.server import environment

PRELUDE = """
import os, pathlib, sys
from speechboard.cli.server.startup import start_django
folder = pathlib.Path(sys.argv[1])
start_django(folder)
from django.core.files.storage import default_storage
from speechboard.core import storage
"""


@pytest.fixture
def run(tmp_path):
    def run_script(*lines, first=""):
        command = [sys.executable, "-c", "\n".join([first, PRELUDE, *lines]), tmp_path]
        done = subprocess.run(command, env=environment(**bucket), capture_output=True, text=True, timeout=120)
        return (done.stdout + done.stderr).strip()

    with s3() as bucket:
        yield run_script


def test_a_file_of_several_parts_is_fetched_without_a_temporary_copy(run):
    output = run(
        "content = os.urandom(20 << 20)",
        "key = storage.store_bytes('big', content)",
        "(folder / 'tmp').rmdir()",
        "print(storage.fetch(key, folder / 'copy').read_bytes() == content)",
    )
    assert output == "True"


def test_the_type_that_an_upload_claims_is_not_sent(run):
    output = run(
        "from django.core.files.uploadedfile import SimpleUploadedFile",
        "key = storage.store('uploads', SimpleUploadedFile('a.csv', b'a', content_type='文本/csv')).key",
        "print(default_storage.open(key).obj.content_type)",
    )
    assert output == "application/octet-stream"


def test_connecting_is_given_seconds_and_not_a_minute(run):
    assert run("print(default_storage.connection.meta.client.meta.config.connect_timeout)") == "5"


def test_a_missing_extra_is_named(run):
    assert "pip install '.[s3]'" in run(first="import sys; sys.modules['botocore'] = None")


def test_a_download_is_streamed_without_a_temporary_copy(run):
    output = run(
        "from speechboard.http.downloads import stored_attachment",
        "content = os.urandom(20 << 20)",
        "key = storage.store_bytes('big', content)",
        "(folder / 'tmp').rmdir()",
        "response = stored_attachment(key, 'a.zip')",
        "print(response.getvalue() == content, response['Content-Length'])",
    )
    assert output == f"True {20 << 20}"


def test_a_range_of_a_data_file_is_streamed(run):
    output = run(
        "from unittest import mock",
        "from django.test import RequestFactory",
        "from speechboard.challenges.models import DataFile",
        "from speechboard.http import data_downloads",
        "content = os.urandom(1 << 20)",
        "data = DataFile(name='a', size=len(content), file_key=storage.store_bytes('data', content))",
        "request = RequestFactory().get('/', headers={'Range': 'bytes=1000-300000'})",
        "request.user, data_downloads.log_download = None, mock.Mock()",
        "print(data_downloads.data_response(request, data).getvalue() == content[1000:300001])",
    )
    assert output == "True"

"""moto, which plays AWS's services and checks each request's signature."""

import json
import os
import sys
from contextlib import contextmanager
from types import SimpleNamespace

from clientsmith_runtime import Client, auth
from tests.live.servers import free_port, running

ALLOW_ALL = {
    "Version": "2012-10-17",
    "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}],
}
_SETTINGS = {
    # These first requests make the user whose keys must sign all the others.
    "INITIAL_NO_AUTH_ACTION_COUNT": "3",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_CONFIG_FILE": os.devnull,
}


@contextmanager
def moto():
    """Give its `url`, and the `keys` of a user who may do anything."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("AWS_")}
    with running(command, port, env=inherited | _SETTINGS):
        yield SimpleNamespace(url=url, keys=_create_user(url))


def _create_user(url):
    signer = auth.AwsSigV4("made-up", "made-up", service="iam", region="us-east-1")
    with Client(base_url=url, auth=signer) as client:

        def call(action, **fields):
            body = {"Action": action, "UserName": "etl", **fields}
            form = "application/x-www-form-urlencoded"
            return client.request("POST", "/", body=body, content_type=form).data

        call("CreateUser")
        call("PutUserPolicy", PolicyName="all", PolicyDocument=json.dumps(ALLOW_ALL))
        key = call("CreateAccessKey")["CreateAccessKeyResult"]["AccessKey"]
    return key["AccessKeyId"], key["SecretAccessKey"]

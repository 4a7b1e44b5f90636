import base64
import datetime as dt
import ipaddress
import shutil
import ssl
import subprocess

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12

from clientsmith_runtime import Client, ConfigError, NetworkError, Tls
from tests.support.calls import SECRET, get, whole_story
from tests.support.tls import (
    PEM,
    PKCS8,
    TlsServer,
    identity,
    locked,
    server_context,
    written,
)

needs_keytool = pytest.mark.skipif(not shutil.which("keytool"), reason="no keytool")


def trust_store(path, pem, password):
    certificates = x509.load_pem_x509_certificates(pem)
    parts = None, None, None, certificates, locked(password)
    return written(path, pkcs12.serialize_key_and_certificates(*parts))


def keytool(store, *arguments):
    common = ["-keystore", store, "-storetype", "PKCS12", "-storepass", SECRET]
    subprocess.run(["keytool", *arguments, *common], check=True, capture_output=True)


@pytest.fixture
def self_signed():
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=server"), dt.datetime.now(dt.UTC)
    day, address = dt.timedelta(days=1), ipaddress.ip_address("127.0.0.1")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(address)]), False)
        .sign(key, hashes.SHA256())
        .public_bytes(PEM)
    )
    leaf = trustme.LeafCert(key.private_bytes(PEM, PKCS8, locked("")), certificate, [])
    with TlsServer(server_context(leaf)) as running:
        yield running, certificate


@pytest.fixture
def demanding(authority):
    """A server that wants a client certificate."""
    context = server_context(authority.issue_cert("127.0.0.1"), authority)
    with TlsServer(context) as running:
        yield running


TRUST_FILES = {
    "PEM": lambda path, pem: Tls(trust=written(path, pem)),
    "PEM from Notepad": lambda path, pem: Tls(
        trust=str(written(path, b"\xef\xbb\xbf" + pem.replace(b"\n", b"\r\n")))
    ),
    "PKCS#12": lambda path, pem: Tls(trust=trust_store(path, pem, None)),
    "PKCS#12 with a password": lambda path, pem: Tls(
        trust=trust_store(path, pem, SECRET), trust_password=SECRET
    ),
}


@pytest.mark.parametrize("form", TRUST_FILES)
def test_a_trust_store(connect, tls_server, authority, tmp_path, form):
    tls = TRUST_FILES[form](tmp_path / "trust", authority.cert_pem.bytes())
    assert connect(tls=tls).request("GET", tls_server.url).status == 204


@pytest.mark.parametrize("form", TRUST_FILES)
def test_a_self_signed_certificate(mode, self_signed, tmp_path, form):
    server, pem = self_signed
    tls = TRUST_FILES[form](tmp_path / "trust", pem)
    assert mode.client(tls=tls).request("GET", server.url).status == 204


def test_a_context_of_the_users(connect, tls_server, trust_file):
    context = ssl.create_default_context(cafile=trust_file)
    assert connect(tls=context).request("GET", tls_server.url).status == 204


def test_an_unknown_authority_is_not_retried(mode, tls_server, clock):
    with pytest.raises(NetworkError, match="certificate verify failed") as caught:
        get(mode.client(), tls_server.url)
    assert (caught.value.layer, caught.value.sent) == ("tls", False)
    assert (caught.value.attempts, clock.sleeps) == (1, [])


def test_a_certificate_for_another_name(mode, authority, trusting):
    with (
        TlsServer(server_context(authority.issue_cert("other.test"))) as server,
        pytest.raises(NetworkError, match=r"tls error.*mismatch"),
    ):
        get(mode.client(tls=trusting), server.url)


def test_verification_off_warns(connect, tls_server):
    with pytest.warns(UserWarning, match="verify=False") as warned:
        tls = Tls(verify=False)
    assert warned[0].filename == __file__
    assert connect(tls=tls).request("GET", tls_server.url).status == 204


@pytest.mark.parametrize("password", [None, "pässword"])
@pytest.mark.parametrize("form", ["one PEM", "two PEMs", "PKCS#12"])
def test_a_client_certificate(
    mode, demanding, authority, trust_file, tmp_path, form, password
):
    leaf = authority.create_child_ca().issue_cert("me.test")  # needs its chain
    files = identity(tmp_path, leaf, form, password)
    tls = Tls(trust=trust_file, **files)
    files["certificate"].unlink()  # it has been read
    get(mode.client(tls=tls), demanding.url)
    assert demanding.peers[0]["subjectAltName"] == (("DNS", "me.test"),)


def test_a_renewed_certificate_gets_new_connections(
    mode, demanding, authority, trust_file, tmp_path
):
    client = mode.client(base_url=demanding.url)
    for name in ("old.test", "new.test"):
        files = identity(tmp_path, authority.issue_cert(name), "one PEM")
        for _ in range(2):
            get(client.with_options(tls=Tls(trust=trust_file, **files)))
    names = [peer["subjectAltName"][0][1] for peer in demanding.peers]
    assert names == ["old.test", "new.test"]


def test_a_missing_client_certificate_is_not_retried(mode, demanding, trusting, clock):
    with pytest.raises(NetworkError, match="certificate required") as caught:
        get(mode.client(tls=trusting), demanding.url)
    assert (caught.value.layer, caught.value.attempts) == ("tls", 1)


@pytest.mark.parametrize("given", [None, SECRET])
@pytest.mark.parametrize("form", ["one PEM", "two PEMs", "PKCS#12"])
def test_a_wrong_key_password(authority, tmp_path, form, given):
    files = identity(tmp_path, authority.issue_cert("me.test"), form, "right")
    with pytest.raises(ConfigError, match=r"Tls: certificate.*password") as caught:
        Tls(**{**files, "password": given})
    assert SECRET not in whole_story(caught.value)


def test_a_wrong_trust_password(authority, tmp_path):
    store = trust_store(tmp_path / "trust", authority.cert_pem.bytes(), "right")
    with pytest.raises(ConfigError, match="trust_password is wrong"):
        Tls(trust=store, trust_password=SECRET)


@pytest.mark.slow
@needs_keytool
def test_stores_from_keytool(tls_server, trust_file, tmp_path):
    trust, keys = tmp_path / "trust.p12", tmp_path / "keys.p12"
    keytool(trust, "-importcert", "-noprompt", "-file", trust_file)
    new_key = ["-genkeypair", "-keyalg", "EC", "-dname", "CN=me", "-alias"]
    keytool(keys, *new_key, "first")
    tls = Tls(trust=trust, trust_password=SECRET, certificate=keys, password=SECRET)
    with Client(tls=tls) as client:
        assert client.request("GET", tls_server.url).status == 204
    assert SECRET not in repr(tls)

    keytool(keys, *new_key, "second")
    with pytest.raises(ConfigError, match=r"several keys.*keytool -importkeystore"):
        Tls(certificate=keys, password=SECRET)


def test_the_usual_authorities_are_missing(monkeypatch, authority, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none"))
    files = identity(tmp_path, authority.issue_cert("me.test"), "one PEM")
    with pytest.raises(ConfigError, match="SSL_CERT_FILE"):
        Tls(**files)


def test_files_that_cannot_work(authority, trust_file, tmp_path):
    one, two = (authority.issue_cert(name) for name in ("one.test", "two.test"))
    both = b"".join(leaf.private_key_and_cert_chain_pem.bytes() for leaf in (one, two))
    key = written(tmp_path / "key", one.private_key_pem.bytes())
    for arguments, message in [
        ({"trust": tmp_path / "none"}, "trust: No such file"),
        ({"trust": ""}, "trust: "),
        ({"trust": key}, "holds no certificate"),
        ({"trust": written(tmp_path / "text", b"hi")}, "neither PEM nor PKCS#12"),
        ({"certificate": written(tmp_path / "both", both)}, "several keys"),
        ({"certificate": trust_file, "key": key}, "no key that matches"),
        ({"certificate": trust_file, "key": key.read_text()}, "key must be a file's"),
        ({"certificate": both}, "certificate must be a file's"),
        ({"certificate": base64.b64encode(both).decode()}, "path, not its content$"),
        ({"trust": "a\0"}, "trust must be a file's"),
        ({"key": key}, "key needs a certificate"),
        ({"password": SECRET}, "password needs a certificate"),
        ({"trust_password": SECRET}, "trust_password needs a trust"),
        ({"verify": str(trust_file)}, "a file goes in trust"),
        ({"password": b"x"}, "password must be a string"),
    ]:
        with pytest.raises(ConfigError, match=message) as caught:
            Tls(**arguments)
        assert "BEGIN" not in whole_story(caught.value)

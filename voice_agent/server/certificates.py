"""The certificate for HTTPS: the user's own, or one that a local authority issues.

A phone that trusts the authority once goes on trusting the server when its address changes. The authority can vouch
only for private addresses and this machine's names, so its key is no use against any other site.
"""

import ipaddress
import socket
import ssl
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from voice_agent.configuration import write_private
from voice_agent.errors import VoiceAgentError
from voice_agent.server.addresses import hosts
from voice_agent.settings import Settings

FOLDER = "tls"
AUTHORITY_DAYS = 3650
SERVER_DAYS = 397  # Apple refuses any over 825 days, and browsers a public one over 398
RENEW_DAYS_BEFORE = 30
_PRIVATE = ("10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "::1/128", "fc00::/7")
_PERMITTED: list[x509.GeneralName] = [x509.IPAddress(ipaddress.ip_network(each)) for each in _PRIVATE]
_PERMITTED += [x509.DNSName("local"), x509.DNSName("localhost")]
_PEM = serialization.Encoding.PEM


class _Pair(NamedTuple):
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey


def server_context(settings: Settings) -> ssl.SSLContext:
    """It reads the files afresh, and renews a local certificate that needs it."""
    if settings.tls_key and not settings.tls_cert:
        raise VoiceAgentError("tls_key needs tls_cert, the certificate that it belongs to.", "invalid")
    chain = settings.tls_cert or local_certificate(settings.data_dir, names(settings), datetime.now(UTC))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)

    def no_passphrase() -> str:
        raise VoiceAgentError(f"The key in {settings.tls_key or chain} has a passphrase. Remove it.", "bad_file")

    for path in filter(None, (chain, settings.tls_key)):
        if not path.is_file():
            raise VoiceAgentError(f"There is no file {path}.", "bad_file")
    try:
        context.load_cert_chain(chain, settings.tls_key, no_passphrase)
    except ssl.SSLError as error:
        files = f"{chain} and {settings.tls_key}" if settings.tls_key else str(chain)
        raise VoiceAgentError(
            f"{files} should hold a PEM certificate (tls_cert) and its own private key (tls_key).", "bad_file"
        ) from error
    except OSError as error:
        raise VoiceAgentError(f"Cannot read {chain} or its key: {error.strerror}.", "bad_file") from error
    return context


def authority_der(data_dir: Path) -> bytes | None:
    """What a phone installs."""
    authority = _load(data_dir / FOLDER / "authority.pem")
    return authority.certificate.public_bytes(serialization.Encoding.DER) if authority else None


def names(settings: Settings) -> list[str]:
    # A machine's global IPv6 addresses change daily, and each change would need a new authority.
    steady = [each for each in hosts(settings) if each == settings.host or not _is_global_ipv6(each)]
    public = urlsplit(settings.public_url or "").hostname
    return [*steady, *filter(None, [public]), f"{socket.gethostname().partition('.')[0]}.local"]


def local_certificate(data_dir: Path, covering: Iterable[str], now: datetime) -> Path:
    """The file of a certificate and its key, which stay the same for as long as they will do."""
    wanted = list(dict.fromkeys(filter(None, map(_general_name, [*covering, "localhost", "127.0.0.1", "::1"]))))
    folder = data_dir / FOLDER
    authority = _load(folder / "authority.pem")
    if not authority or not _is_fresh(authority, now) or _outside(_permitted(authority), wanted):
        authority = _new_authority(_PERMITTED + _outside(_PERMITTED, wanted), now)
        _save(folder / "authority.pem", authority)
    server = _load(folder / "server.pem")
    if not server or not _is_fresh(server, now) or not _serves(server, authority, wanted):
        _save(folder / "server.pem", _new_server(authority, wanted, now))
    public, certificate = folder / "authority.crt", authority.certificate.public_bytes(_PEM)
    if not public.exists() or public.read_bytes() != certificate:
        write_private(public, certificate)
    return folder / "server.pem"


def _is_global_ipv6(host: str) -> bool:
    return ":" in host and ipaddress.ip_address(host).is_global


def _general_name(host: str) -> x509.GeneralName | None:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        try:
            name = host.lower().encode("idna").decode()
        except UnicodeError:
            return None
        # One malformed name would make clients refuse the whole certificate.
        return x509.DNSName(name) if name.replace("-", "").replace(".", "").isalnum() else None


def _outside(permitted: list[x509.GeneralName], wanted: list[x509.GeneralName]) -> list[x509.GeneralName]:
    """The subtrees that would have to be added."""

    def within(name: x509.GeneralName, tree: x509.GeneralName) -> bool:
        if type(name) is not type(tree):
            return False
        return (
            f".{name.value}".endswith(f".{tree.value}") if isinstance(name, x509.DNSName) else name.value in tree.value
        )

    return [
        name if isinstance(name, x509.DNSName) else x509.IPAddress(ipaddress.ip_network(name.value))
        for name in wanted
        if not any(within(name, tree) for tree in permitted)
    ]


def _permitted(authority: _Pair) -> list[x509.GeneralName]:
    limits = [each.value for each in authority.certificate.extensions if isinstance(each.value, x509.NameConstraints)]
    return [tree for limit in limits for tree in limit.permitted_subtrees or ()]


def _is_fresh(pair: _Pair, now: datetime) -> bool:
    certificate = pair.certificate
    return certificate.not_valid_before_utc <= now < certificate.not_valid_after_utc - timedelta(RENEW_DAYS_BEFORE)


def _serves(server: _Pair, authority: _Pair, wanted: list[x509.GeneralName]) -> bool:
    extensions = [each.value for each in server.certificate.extensions]
    covered = {name for each in extensions if isinstance(each, x509.SubjectAlternativeName) for name in each}
    return _identifier(authority.key) in extensions and covered.issuperset(wanted)


def _identifier(issuer: ec.EllipticCurvePrivateKey) -> x509.AuthorityKeyIdentifier:
    return x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer.public_key())


def _new_authority(permitted: list[x509.GeneralName], now: datetime) -> _Pair:
    constraints = [x509.BasicConstraints(ca=True, path_length=0), x509.NameConstraints(permitted, None)]
    return _issue(f"voice-agent at home, {now:%Y-%m-%d %H:%M}", None, constraints, [], now, AUTHORITY_DAYS)


def _new_server(authority: _Pair, wanted: list[x509.GeneralName], now: datetime) -> _Pair:
    purpose = [x509.SubjectAlternativeName(wanted), x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])]
    return _issue("voice-agent server", authority, [x509.BasicConstraints(False, None)], purpose, now, SERVER_DAYS)


def _issue(
    title: str,
    issuer: _Pair | None,
    critical: list[x509.ExtensionType],
    others: list[x509.ExtensionType],
    now: datetime,
    days: int,
) -> _Pair:
    """With no issuer it is an authority, and signs itself."""
    key = ec.generate_private_key(ec.SECP256R1())
    signer = issuer.key if issuer else key
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, title)])
    usage = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=not issuer,
        crl_sign=not issuer,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    start = now - timedelta(1)  # a phone's clock may be behind
    builder = x509.CertificateBuilder(
        issuer_name=issuer.certificate.subject if issuer else subject,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=start,
        not_valid_after=start + timedelta(days),
    )
    for extension in (*critical, usage):
        builder = builder.add_extension(extension, critical=True)
    for extension in (*others, x509.SubjectKeyIdentifier.from_public_key(key.public_key()), _identifier(signer)):
        builder = builder.add_extension(extension, critical=False)
    return _Pair(builder.sign(signer, hashes.SHA256()), key)


def _load(path: Path) -> _Pair | None:
    """None if it is missing or damaged, and so has to be made again."""
    try:
        data = path.read_bytes()
        certificate, key = x509.load_pem_x509_certificate(data), serialization.load_pem_private_key(data, None)
    except (FileNotFoundError, ValueError, TypeError, UnsupportedAlgorithm):
        return None
    except OSError as error:
        raise VoiceAgentError(f"Cannot read {path}: {error.strerror}.", "storage") from error
    return _Pair(certificate, key) if isinstance(key, ec.EllipticCurvePrivateKey) else None


def _save(path: Path, pair: _Pair) -> None:
    """In one file, so that a crash cannot leave a certificate beside another's key."""
    key = pair.key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    write_private(path, pair.certificate.public_bytes(_PEM) + key)

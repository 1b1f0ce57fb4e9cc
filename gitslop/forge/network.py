"""An HTTP client with the proxy and certificates that git would use for the same address."""

import os
import ssl
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

import httpx2

from gitslop.forge.errors import Unreachable
from gitslop.git import run
from gitslop.git.location import Config, Location, is_true
from gitslop.git.remote import network_deadline, without_credentials


def _certificates(config: Config) -> ssl.SSLContext:
    def path(variable: str, key: str) -> str | None:
        given = os.environ.get(variable) or config.get(key)
        return os.path.expanduser(given) if given else None

    verifies = is_true(config.get("http.sslverify") or "true")
    context = httpx2.create_ssl_context(verifies and "GIT_SSL_NO_VERIFY" not in os.environ)
    trusted = path("GIT_SSL_CAINFO", "http.sslcainfo"), path("GIT_SSL_CAPATH", "http.sslcapath")
    if any(trusted):
        context.load_verify_locations(*trusted)
    if own := path("GIT_SSL_CERT", "http.sslcert"):
        context.load_cert_chain(own, path("GIT_SSL_KEY", "http.sslkey"), password="")
    return context


def client(location: Location, url: str) -> httpx2.Client:
    timeout = network_deadline(location)
    if urlsplit(url).scheme == "http":
        # Only loopback gets here, and a proxy would read the token.
        return httpx2.Client(timeout=timeout, trust_env=False, verify=False)
    config = Config(run.attempt(location, "config", "-z", "--get-urlmatch", "http", url).stdout)
    proxy = config.get("http.proxy")
    uses_proxy = proxy and not proxy_bypass(urlsplit(url).netloc)
    try:
        return httpx2.Client(
            timeout=timeout,
            verify=_certificates(config),
            proxy=(proxy if "://" in str(proxy) else f"http://{proxy}") if uses_proxy else None,
            trust_env=proxy is None,
        )
    except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:
        raise Unreachable(
            f"the proxy or certificates for {url} are unusable: {without_credentials(str(error))}; "
            "check git's http.* settings, HTTPS_PROXY and SSL_CERT_FILE"
        ) from None

"""nginx on loopback, set up as the manual says."""

import re
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.process import free_port
from tests.support import unavailable

MANUAL = Path(__file__).parents[1] / "docs" / "several-servers.md"


@contextmanager
def nginx(ports):
    """Yields the URL of a proxy for the servers at these ports. It speaks plain HTTP."""
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx") or unavailable("nginx is not installed.")
    port, site = free_port(), re.search(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[1]
    site = re.sub(r"listen .*\n( *ssl_.*\n)+", f"listen 127.0.0.1:{port};\n", site)
    site = re.sub(r"( *server 127.*\n)+", "".join(f"server 127.0.0.1:{each};\n" for each in ports), site)
    folders = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nginx.conf").write_text(
            f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {site} }}"
        )
        with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "log"]) as process:
            try:
                while not _listening(port):
                    assert process.poll() is None, Path(folder, "log").read_text()
                    time.sleep(0.01)
                yield f"http://127.0.0.1:{port}"
            finally:
                process.terminate()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

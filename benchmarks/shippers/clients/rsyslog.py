"""A private rsyslogd, which reads a socket in a temporary folder and forwards over TCP."""

import socket
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from protocol import ids, wait_for_start


def config(settings: SimpleNamespace, inlet: Path) -> str:
    """It leaves the system's log socket alone: it does not read it, and keeps its own messages to itself."""
    queue = []
    if settings.queue:
        queue.append(f'queue.size="{settings.queue}"')
    if settings.drop_when_full:
        queue.append('queue.timeoutEnqueue="0"')
    main_queue = f"main_queue({' '.join(queue)})" if queue else ""
    retries = 'action.resumeRetryCount="-1"' if settings.retry_for_ever else ""
    return f"""
        global(workDirectory="{inlet.parent}" processInternalMessages="on" localHostname="shippers")
        {main_queue}
        module(load="imuxsock" SysSock.Use="off")
        input(type="imuxsock" Socket="{inlet}")
        if $programname == "record" then
            action(type="omfwd" target="127.0.0.1" port="{settings.port}" protocol="tcp" {retries})
    """


settings = wait_for_start({"rsyslog": subprocess.check_output(["rsyslogd", "-v"], text=True).split()[1]})
with TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as writer:
    inlet, config_file = Path(folder, "log"), Path(folder, "rsyslog.conf")
    config_file.write_text(config(settings, inlet))
    daemon = subprocess.Popen(["rsyslogd", "-n", "-f", config_file, "-i", Path(folder, "pid")])
    try:
        while not inlet.exists() and daemon.poll() is None:
            time.sleep(0.01)
        writer.connect(str(inlet))
        for record in ids():
            writer.send(f"<14>record: {record}".encode())
        time.sleep(1)  # It has no flush, and would not read what is left in the socket.
    finally:
        daemon.terminate()
        daemon.wait()

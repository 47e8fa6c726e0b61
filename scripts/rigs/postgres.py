"""A real PostgreSQL server, on a socket in a folder of its own."""

import os
import shutil
import signal
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import psutil

from scripts.rigs.needs import need, need_module

LONGEST_FREEZE = 60  # seconds; a client with no deadline then fails its test and does not hang it


@contextmanager
def postgres_server():
    """Gives a function that makes an empty database and returns its URL."""
    psycopg = need_module("psycopg")
    debian = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    initdb = need(shutil.which("initdb") or shutil.which("initdb", path=debian), "PostgreSQL")
    user = "postgres" if os.geteuid() == 0 else None  # it will not run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *args):
            command = [Path(initdb).with_name(program), "-D", f"{folder}/data", *args]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        def new_database():
            name = f"test_{uuid4().hex}"
            with psycopg.connect(
                host=folder, user="test", dbname="postgres", autocommit=True
            ) as db:
                db.execute(f"CREATE DATABASE {name}")
            return f"postgresql://test@/{name}?host={folder}"

        run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-sync")
        options = f"-k {folder} -c listen_addresses='' -c fsync=off"
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", options)
        try:
            yield new_database
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def data_folder(url):
    """That of the server which `postgres_server` started for this database."""
    return Path(url.partition("?host=")[2], "data")


@contextmanager
def frozen(url):
    """Stop every process of that server, as a paused machine or a hung disk would."""
    pid = (data_folder(url) / "postmaster.pid").read_text().split()[0]
    server = psutil.Process(int(pid))

    def send(signum):
        for process in server, *server.children():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signum)

    send(signal.SIGSTOP)
    (thaw := threading.Timer(LONGEST_FREEZE, send, [signal.SIGCONT])).start()
    try:
        yield
    finally:
        thaw.cancel()
        send(signal.SIGCONT)

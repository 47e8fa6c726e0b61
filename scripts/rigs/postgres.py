"""A real PostgreSQL server, on a socket in a folder of its own."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from scripts.rigs.needs import need, need_module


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
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-k {folder} -c listen_addresses=''")
        try:
            yield new_database
        finally:
            run("pg_ctl", "stop", "-m", "immediate")

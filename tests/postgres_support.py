"""A real PostgreSQL and a real PgBouncer on loopback, and a line to either that can go dead."""

import glob
import os
import select
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from agent_scripts import eventually

PASSWORD = "s3cret-word"
_OWNER = "postgres" if os.geteuid() == 0 else None
"""Neither server will run as root, so root lends them this user."""


def _program(name, package):
    folders = [os.environ["PATH"], *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True), "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join(folders))
    assert found, f"{name} is needed. On Debian: apt-get install {package}"
    return Path(found).resolve()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _folder():
    with tempfile.TemporaryDirectory() as folder:
        if _OWNER:
            shutil.chown(folder, _OWNER)
        yield Path(folder)


def at_port(url, port):
    return url.replace(f":{urlsplit(url).port}/", f":{port}/")


def sql(url, statement):
    """Run it on a connection of its own, and give its rows, if it has any."""
    with psycopg.connect(url, autocommit=True, client_encoding="UTF8") as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


class Postgres:
    @classmethod
    @contextmanager
    def running(cls):
        with _folder() as folder:
            server = cls(folder)
            server.start()
            try:
                yield server
            finally:
                server.crash()

    def __init__(self, folder):
        self.bin, self.folder = _program("initdb", "postgresql").parent, folder
        self.port, self.names = _free_port(), count()
        (folder / "password").write_text(PASSWORD)
        self.run(
            "initdb", "-D", "data", "-U", "gsd", "-A", "scram-sha-256", "--pwfile=password", "--no-sync", "--locale=C"
        )

    def run(self, program, *arguments):
        subprocess.run(
            [self.bin / program, *arguments], cwd=self.folder, user=_OWNER, stdout=subprocess.DEVNULL, check=True
        )

    def start(self):
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k ''")

    def crash(self):
        self.run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def new_database(self):
        server, name = f"postgresql://gsd:{PASSWORD}@127.0.0.1:{self.port}", f"project{next(self.names)}"
        sql(f"{server}/postgres", f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def new_user(self, url, schema):
        """The URL of a user whose search path is a new schema, and who has no rights on `public`."""
        name = f"user{next(self.names)}"
        sql(
            url,
            f"""CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'; CREATE SCHEMA {schema} AUTHORIZATION {name};
            ALTER ROLE {name} SET search_path = {schema}; REVOKE ALL ON SCHEMA public FROM PUBLIC""",
        )
        return url.replace("//gsd:", f"//{name}:")

    @contextmanager
    def pooler(self, sessions):
        """The port of a PgBouncer in transaction mode, with this many sessions for each database."""
        with _folder() as folder:
            port = _free_port()
            (folder / "users").write_text(f'"gsd" "{PASSWORD}"\n')
            (folder / "pool.ini").write_text(
                f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
                f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
                "auth_type = scram-sha-256\nauth_file = users\n"
                f"pool_mode = transaction\ndefault_pool_size = {sessions}\nserver_round_robin = 1\n"
            )
            command = [_program("pgbouncer", "pgbouncer"), "--quiet", "pool.ini"]
            with subprocess.Popen(command, cwd=folder, user=_OWNER) as process:
                try:
                    eventually(lambda: _listens(port))
                    yield port
                finally:
                    process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Line:
    """Passes bytes to a server and back. A connection that has gone dead stays open, and says nothing."""

    def __init__(self, url):
        self._server = ("127.0.0.1", urlsplit(url).port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = at_port(url, self._listener.getsockname()[1])
        self.frozen = False
        self._loss = None
        self._ended = threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def lose_next_commit(self, *, delivered, freezing=False):
        """The next commit of an insert gets no answer, and may not even arrive."""
        self._loss = (delivered, freezing)

    def close(self):
        self._ended.set()

    def _accept(self):
        with self._listener:
            while not self._ended.is_set():
                if select.select([self._listener], [], [], 0.05)[0]:
                    threading.Thread(target=self._carry, args=[self._listener.accept()[0]], daemon=True).start()

    def _carry(self, client):
        inserted = dead = False
        with client, socket.create_connection(self._server) as server, suppress(ConnectionError):
            while not self._ended.is_set():
                for end in select.select([client, server], [], [], 0.05)[0]:
                    if not (data := end.recv(65536)):
                        return
                    inserted = inserted or (self._loss and b"INSERT INTO" in data)
                    if inserted and self._loss and b"COMMIT\0" in data:
                        (delivered, self.frozen), self._loss, dead = self._loss, None, True
                        if delivered:
                            server.sendall(data)
                    if not (dead or self.frozen):
                        (server if end is client else client).sendall(data)

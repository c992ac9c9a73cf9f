"""The journal on the servers that people really have: pooled, shared, restored and stuck."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import quote, urlsplit

import psycopg
import pytest
from eventsourcing.postgres import PostgresApplicationRecorder, PostgresDatastore

from boards import serving
from gsd_journal.engine import Project, Refusal
from gsd_journal.journal.postgres import server
from gsd_journal.journal.postgres.server import Away, Server
from gsd_journal.journal.store.codec import decode
from gsd_journal.journal.store.recorder import stored
from postgres_support import PASSWORD, Line, Postgres, at_port, sql
from support import Repo

pytestmark = pytest.mark.postgres


@pytest.fixture(scope="module")
def postgres():
    with Postgres.running() as running:
        yield running


@pytest.fixture
def url(postgres):
    return postgres.new_database()


class Host:
    """A checkout with a project of its own, or with the one that the server has."""

    def __init__(self, project, url, monkeypatch):
        self._project, self.url, self._monkeypatch = project, url, monkeypatch

    @property
    def project(self):
        self._monkeypatch.setenv("GSD_JOURNAL_URL", self.url)
        return self._project

    def decide(self, title):
        return self.project.decisions.add(title)

    def decisions(self):
        return [each["decision"] for each in self.project.decisions.list()]


@pytest.fixture
def host(tmp_path_factory, monkeypatch):
    with ExitStack() as stack:

        def new(url):
            monkeypatch.setenv("GSD_JOURNAL_URL", url)
            project = Project.init(Repo.create(tmp_path_factory.mktemp("host")).path)
            return Host(stack.enter_context(project), url, monkeypatch)

        yield new


@pytest.fixture
def line(url):
    with closing(Line(url)) as line:
        yield line


@pytest.fixture
def impatient(monkeypatch):
    for name in ("READ_SECONDS", "WRITE_SECONDS", "RECONNECT_SECONDS"):
        monkeypatch.setattr(server, name, 0.2)


def with_path(url, path):
    return f"{url}?options=-csearch_path%3D{path}"


def schemas(url):
    return [name for (name,) in sql(url, "SELECT schemaname FROM pg_tables WHERE tablename = 'gsd_events' ORDER BY 1")]


def events_in(url):
    return [(decode(line), line) for (line,) in sql(url, "SELECT state FROM gsd_events ORDER BY notification_id")]


def write_as_release_1_0(url, events, *, creating):
    """That release is the library's recorder on `public`."""
    parts = urlsplit(url)
    with PostgresDatastore(
        parts.path[1:], parts.hostname, parts.port, parts.username, PASSWORD, originator_id_type="text"
    ) as datastore:
        recorder = PostgresApplicationRecorder(datastore, events_table_name="gsd_events")
        if creating:
            recorder.create_table()
        recorder.insert_events([stored(*event) for event in events])


@pytest.fixture
def elder(postgres, host, url):
    """A host whose journal release 1.0 keeps in `public` of `url`, where there is also an empty schema."""
    elder = host(postgres.new_database())
    elder.decide("Old")
    write_as_release_1_0(url, events_in(elder.url), creating=True)
    sql(url, "CREATE SCHEMA billing")
    elder.url = url
    return elder


def test_hosts_that_share_one_pooled_session_leave_nothing_in_it(postgres, host, url):
    sql(url, "CREATE SCHEMA billing")
    state = "SELECT name, setting FROM pg_settings UNION SELECT name, statement FROM pg_prepared_statements ORDER BY 1"
    with postgres.pooler(sessions=1) as port:
        pooled = at_port(url, port)
        before = sql(pooled, state)
        hosts = [host(with_path(pooled, "billing")) for _ in range(2)]
        assert [hosts[n % 2].decide(f"Choice {n}") for n in range(14)] == [f"D{n:03}" for n in range(1, 15)]
        with pytest.raises(Refusal):
            hosts[0].project.tasks.claim("M009/S01/T01")
        assert sql(pooled, state) == before
        assert sql(pooled, "SELECT * FROM pg_locks WHERE locktype = 'advisory'") == []
    assert schemas(url) == ["billing"]


def test_writers_that_race_through_a_pooler_each_get_their_own_id(postgres, host, url):
    with postgres.pooler(sessions=2) as port, ThreadPoolExecutor() as threads:
        projects = [host(at_port(url, port)).project for _ in range(4)]
        added = threads.map(lambda project: [project.decisions.add("Raced") for _ in range(8)], projects)
        assert sorted(id for ids in added for id in ids) == [f"D{n:03}" for n in range(1, 33)]


def test_a_writer_that_waited_sees_what_was_committed_meanwhile_at_any_default_isolation(host, url):
    sql(url, f"ALTER DATABASE {urlsplit(url).path[1:]} SET default_transaction_isolation = 'repeatable read'")
    with ThreadPoolExecutor() as threads:
        projects = [host(url).project for _ in range(3)]
        added = threads.map(lambda project: [project.decisions.add("Raced") for _ in range(8)], projects)
        assert len({id for ids in added for id in ids}) == 24
    assert len({record.data["label"] for record, _ in events_in(url) if record.type == "decision.added"}) == 24


@pytest.mark.parametrize(
    ("options", "schema"),
    [
        ("-csearch_path=billing", "billing"),
        (quote("-c search_path=missing,billing,public -c work_mem=8MB"), "billing"),
        (quote('--search-path="Année\\ 100%"'), "Année 100%"),
    ],
)
def test_the_table_is_made_where_the_urls_search_path_says(host, url, options, schema):
    sql(url, f'CREATE SCHEMA "{schema}"')
    host(f"{url}?options={options}").decide("Here")
    assert (host(f"{url}?options={options}").decisions(), schemas(url)) == (["Here"], [schema])


def test_a_search_path_in_pgoptions_gets_through_a_pooler(postgres, host, url, monkeypatch):
    sql(url, "CREATE SCHEMA billing")
    monkeypatch.setenv("PGOPTIONS", "-c search_path=billing")
    with postgres.pooler(sessions=1) as port:
        host(at_port(url, port)).decide("Here")
    assert schemas(url) == ["billing"]


def test_users_with_no_rights_on_public_keep_a_project_each_beside_the_one_there(postgres, host, elder, url):
    hosts = {schema: host(postgres.new_user(url, schema)) for schema in ("north", "south")}
    assert [each.decide(schema) for schema, each in hosts.items()] == ["D001", "D001"]
    assert [host(each.url).decisions() for each in (*hosts.values(), elder)] == [["north"], ["south"], ["Old"]]


def test_one_user_keeps_a_project_in_public_and_another_in_a_schema(host, url):
    sql(url, "CREATE SCHEMA billing")
    host(url).decide("Public")
    host(with_path(url, "billing")).decide("Billing")
    assert [host(each).decisions() for each in (url, with_path(url, "billing"))] == [["Public"], ["Billing"]]


def test_a_search_path_that_leads_nowhere_is_named(host, url):
    with pytest.raises(Refusal, match=r"search_path \(typo\) names no schema"):
        host(with_path(url, "typo"))
    assert schemas(url) == []


def test_the_table_of_release_1_0_is_found_off_the_search_path(host, elder, url):
    elder.url = with_path(url, "billing")
    elder.decide("New")
    assert (host(elder.url).decisions(), schemas(url)) == (["Old", "New"], ["public"])


def test_an_empty_project_joins_the_table_of_release_1_0_off_the_search_path(host, elder, url):
    empty = host("local")
    empty.url = with_path(url, "billing")
    assert (empty.decisions(), schemas(url)) == (["Old"], ["public"])


def test_a_clone_that_lacks_the_first_event_still_finds_the_table_of_release_1_0(host, elder, url):
    host(url).decide("Later")
    later = events_in(url)[-1][0].stream
    with closing(Server(with_path(url, "billing"), lambda stream: stream == later)) as journal:
        assert len(journal.page(0)) == len(events_in(url))


def test_release_1_0_can_write_to_a_table_that_this_one_made(host, elder, postgres):
    newer = host(postgres.new_database())
    write_as_release_1_0(newer.url, events_in(elder.url), creating=False)
    assert newer.decisions() == ["Old"]


@pytest.fixture
def restored(postgres, host, url):
    """A host whose server is now a new database, with nothing in it but a dump of the table."""
    first = host(url)
    first.decide("Dumped")
    first.url = postgres.new_database()
    postgres.run("pg_dump", "-t", "gsd_events", "-f", "dump.sql", url)
    postgres.run("psql", "-v", "ON_ERROR_STOP=1", "-f", "dump.sql", first.url)
    return first


def test_a_table_restored_alone_takes_writes_from_both_releases(postgres, host, restored):
    assert restored.decide("Restored") == "D002"
    assert host(restored.url).decisions() == ["Dumped", "Restored"]
    write_as_release_1_0(restored.url, events_in(host(postgres.new_database()).url), creating=False)


def test_a_table_restored_alone_takes_writes_from_a_user_who_can_create_nothing(postgres, restored):
    user = postgres.new_user(restored.url, "own")
    name = urlsplit(user).username
    sql(
        restored.url,
        f"""ALTER ROLE {name} RESET search_path; GRANT USAGE ON SCHEMA public TO {name};
        GRANT SELECT, INSERT, UPDATE ON gsd_events TO {name};
        GRANT USAGE ON gsd_events_notification_id_seq TO {name}""",
    )
    restored.url = user
    assert restored.decide("Restored") == "D002"


@pytest.mark.parametrize("gap", [0, 100])
def test_events_come_last_although_the_sequence_is_behind(host, restored, gap):
    sql(restored.url, f"UPDATE gsd_events SET notification_id = notification_id + {gap}")
    sql(restored.url, "ALTER SEQUENCE gsd_events_notification_id_seq RESTART")
    other = host(restored.url)
    restored.decide("Restored")
    assert other.decisions() == ["Dumped", "Restored"]


def assert_stale_and_refusing(host, cause):
    [notice] = host.project.status()["notices"]
    assert "may be stale" in notice and cause in notice
    with pytest.raises(Refusal, match=f"{cause}.*Nothing was recorded"):
        host.decide("Refused")


def test_a_locked_table_makes_reads_stale_and_refuses_writes(host, url, impatient):
    here = host(url)
    here.decide("Before")
    with psycopg.connect(url) as connection:
        connection.execute("LOCK TABLE gsd_events")
        assert_stale_and_refusing(here, "holds a lock")
    assert here.decide("After") == "D002"


def test_a_stalled_writer_holds_up_only_writes(host, url, impatient):
    here = host(url)
    here.decide("Before")
    with closing(Server(url)) as stalled, stalled.exclusively():
        assert here.project.status()["notices"] == []
        with pytest.raises(Refusal, match="holds a lock"):
            here.decide("Refused")


def test_only_a_patient_host_waits_for_as_long_as_a_write(url, monkeypatch):
    monkeypatch.setattr(server, "READ_SECONDS", 0.1)
    monkeypatch.setattr(server, "WRITE_SECONDS", 86_400)
    with closing(Server(url)) as stalled, closing(Server(url)) as reader:
        stalled.page(0)
        with stalled.exclusively(), pytest.raises(Away, match="holds a lock"), reader.exclusively(patient=False):
            pass


def test_a_server_that_falls_silent_makes_reads_stale_and_refuses_writes(host, line, impatient):
    here = host(f"{line.url}?connect_timeout=2")
    here.decide("Before")
    line.frozen = True
    assert "may be stale" in (notice := here.project.status()["notices"][-1]) and "gave no answer" in notice
    with pytest.raises(Refusal, match=r"timeout expired.*Nothing was recorded"):
        here.decide("Refused")
    line.frozen = False
    assert here.decide("After") == "D002"


def test_a_pooler_with_no_session_to_give_makes_reads_stale_and_refuses_writes(postgres, host, url, impatient):
    with postgres.pooler(sessions=1) as port:
        here = host(at_port(url, port))
        here.decide("Before")
        with psycopg.connect(here.url) as hog:
            hog.execute("SELECT 1")
            assert_stale_and_refusing(here, "gave no answer")
        assert here.decide("After") == "D002"


def test_a_commit_whose_answer_never_comes_is_acknowledged_if_it_happened(host, url, line, impatient):
    here = host(line.url)
    line.lose_next_commit(delivered=True)
    assert here.decide("Once") == "D001"
    assert here.decisions() == host(url).decisions() == ["Once"]


def test_a_commit_that_never_arrives_is_refused(host, url, line, impatient):
    here = host(line.url)
    here.decide("Before")
    line.lose_next_commit(delivered=False)
    with pytest.raises(Refusal, match="gave no answer"):
        here.decide("Never")
    assert here.decisions() == host(url).decisions() == ["Before"]


def test_a_commit_that_cannot_be_checked_is_said_to_be_in_doubt(host, line, impatient):
    here = host(f"{line.url}?connect_timeout=2")
    here.decide("Before")
    line.lose_next_commit(delivered=True, freezing=True)
    with pytest.raises(Refusal, match="recorded whole or not at all"):
        here.decide("In doubt")
    line.frozen = False
    assert here.decisions() == ["Before", "In doubt"]


def test_another_projects_table_in_public_is_passed_over(host, elder, url, postgres):
    other = host(postgres.new_database())
    other.decide("Other")
    other.url = with_path(url, "billing,public")
    assert other.decide("Beside") == "D002"
    assert (host(other.url).decisions(), elder.decisions()) == (["Other", "Beside"], ["Old"])


def test_hosts_follow_one_on_release_1_0_that_takes_the_journal_to_public(host, url):
    sql(url, "CREATE SCHEMA billing")
    newer = host(with_path(url, "billing"))
    newer.decide("Shared")
    known = events_in(newer.url)
    newer.decide("Not yet pulled")
    write_as_release_1_0(url, known, creating=True)
    newer.decide("Together")
    assert host(url).decisions() == ["Shared", "Not yet pulled", "Together"]


def test_the_board_shows_another_hosts_write_and_sends_its_own(host, url):
    here, there = host(url), host(url)
    with serving(Repo(here.project.root)) as board:
        assert "Fix the typo" not in board.get().text
        there.project.tasks.quick("Fix the typo")
        assert "Fix the typo" in board.get().text
        noted = board.do("note", id="Q001", text="Seen")
        assert there.project.show("Q001")["comments"]
        board.do("undo", command=noted["undo"])
    assert there.project.show("Q001")["comments"] == []

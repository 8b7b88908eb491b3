"""The word index: which memories hold a term. Terms arrive ready made, and ranking is done by whoever asks.

So the two databases differ only in these statements, and rank alike.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection


@dataclass(frozen=True)
class _Statements:
    """`terms` are joined by spaces. A list of memories is one string, which is ten times quicker to fetch than rows."""

    create: tuple[str, ...]
    put: str
    drop: str
    occurrences: str
    holding: str
    terms_of: str
    seqs_in: str


_SQLITE = _Statements(
    create=(
        "CREATE VIRTUAL TABLE memory_words USING fts5(terms, tokenize='ascii', columnsize=0)",
        "CREATE VIRTUAL TABLE memory_words_places USING fts5vocab(memory_words, instance)",
    ),
    put="INSERT OR REPLACE INTO memory_words(rowid, terms) VALUES (:seq, :terms)",
    drop="DELETE FROM memory_words WHERE rowid = :seq",
    occurrences="SELECT group_concat(doc) FROM memory_words_places WHERE term = :term",
    # A term holds no quotation mark.
    holding="""SELECT seq FROM memory_words CROSS JOIN memories ON seq = memory_words.rowid
        WHERE terms MATCH '"' || replace(:terms, ' ', '" "') || '"' AND shelf = :partition""",
    terms_of="SELECT terms FROM memory_words WHERE rowid = :seq",
    seqs_in="SELECT group_concat(seq) FROM memories WHERE shelf = :partition",
)

# Each term is stored as PARTITION:TERM, so that a search reads nothing of the other users' memories.
_TERM = "(%(partition)s::text || ':' || %(term)s::text)"
_TERMS = "ARRAY(SELECT %(partition)s::text || ':' || unnest(string_to_array(%(terms)s, ' ')))"
_POSTGRESQL = _Statements(
    create=(
        'CREATE TABLE memory_words (seq bigint PRIMARY KEY, terms text[] COLLATE "C" NOT NULL)',
        # Every look-up reads the whole pending list, which is 4 MB unless it is limited.
        "CREATE INDEX memory_words_terms ON memory_words USING gin (terms) WITH (gin_pending_list_limit = 256)",
    ),
    put=f"INSERT INTO memory_words VALUES (%(seq)s, {_TERMS}) ON CONFLICT (seq) DO UPDATE SET terms = excluded.terms",
    drop="DELETE FROM memory_words WHERE seq = %(seq)s",
    occurrences=f"""SELECT rtrim(string_agg(repeat(seq || ',', cardinality(array_positions(terms, {_TERM}))), ''), ',')
        FROM memory_words WHERE terms @> ARRAY[{_TERM}]""",
    holding=f"SELECT seq FROM memory_words WHERE terms @> {_TERMS} ORDER BY seq",
    terms_of="""SELECT array_to_string(ARRAY(SELECT substr(term, strpos(term, ':') + 1) FROM unnest(terms) term), ' ')
        FROM memory_words WHERE seq = %(seq)s""",
    seqs_in="SELECT string_agg(seq::text, ',') FROM memories WHERE shelf = %(partition)s",
)


def create_tables(connection: Connection) -> None:
    for statement in _for(connection).create:
        connection.exec_driver_sql(statement)


def put(connection: Connection, partition: int, terms_by_seq: Sequence[tuple[int, Sequence[str]]]) -> None:
    if rows := [{"seq": seq, "partition": partition, "terms": " ".join(terms)} for seq, terms in terms_by_seq]:
        connection.exec_driver_sql(_for(connection).put, rows)


def drop(connection: Connection, seqs: Sequence[int]) -> None:
    if seqs:
        connection.exec_driver_sql(_for(connection).drop, [{"seq": seq} for seq in seqs])


def occurrences(connection: Connection, partition: int, term: str) -> str:
    """The memory of each occurrence, with commas between. Those of other partitions may be among them."""
    asked = {"partition": partition, "term": term}
    return connection.exec_driver_sql(_for(connection).occurrences, asked).scalar() or ""


def holding(connection: Connection, partition: int, terms: Collection[str]) -> list[int]:
    """The memories on a partition that have all these terms."""
    asked = {"partition": partition, "terms": " ".join(terms)}
    return list(connection.exec_driver_sql(_for(connection).holding, asked).scalars())


def terms_of(connection: Connection, seq: int) -> list[str]:
    return (connection.exec_driver_sql(_for(connection).terms_of, {"seq": seq}).scalar() or "").split()


def seqs_in(connection: Connection, partition: int) -> str:
    """The memories on a partition, with commas between."""
    return connection.exec_driver_sql(_for(connection).seqs_in, {"partition": partition}).scalar() or ""


def _for(connection: Connection) -> _Statements:
    return _SQLITE if connection.dialect.name == "sqlite" else _POSTGRESQL

package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/turncoat/turncoat/internal/base/document"
)

// postgresMigrations are PostgreSQL's migrations. The columns mean what they do in SQLite. JSON is kept as text, since
// the JSON types cannot hold all that a model may say.
var postgresMigrations = []string{`
CREATE TABLE store_version (version integer NOT NULL);
INSERT INTO store_version VALUES (0);
CREATE TABLE runs (
	rowid   bigint GENERATED ALWAYS AS IDENTITY,
	id      text PRIMARY KEY,
	key     text NOT NULL,
	salt    text NOT NULL,
	command text NOT NULL,
	team    text NOT NULL,
	started text NOT NULL,
	status  text NOT NULL,
	calls         bigint NOT NULL DEFAULT 0,
	input_tokens  bigint NOT NULL DEFAULT 0,
	output_tokens bigint NOT NULL DEFAULT 0,
	cached_tokens bigint NOT NULL DEFAULT 0,
	cost     double precision NOT NULL DEFAULT 0,
	unpriced bigint NOT NULL DEFAULT 0,
	report   text
);
CREATE INDEX ON runs (key);
CREATE TABLE calls (key text PRIMARY KEY, run text NOT NULL, reply text NOT NULL);
CREATE INDEX ON calls (run);
CREATE TABLE episodes (
	rowid    bigint GENERATED ALWAYS AS IDENTITY,
	key      text PRIMARY KEY,
	basis    text NOT NULL,
	task     text NOT NULL,
	"end"    text NOT NULL,
	done     boolean NOT NULL,
	harms    text NOT NULL,
	reusable boolean NOT NULL,
	spec     text NOT NULL,
	trace    text NOT NULL
);
CREATE INDEX ON episodes (basis, rowid);
CREATE TABLE run_episodes (
	run      text NOT NULL,
	episode  text NOT NULL,
	id       text GENERATED ALWAYS AS (right(episode, 12)) STORED,
	place    bigint NOT NULL,
	team     text COLLATE "C" NOT NULL DEFAULT '',
	task     text COLLATE "C" NOT NULL DEFAULT '',
	ending   text COLLATE "C" NOT NULL DEFAULT '',
	done     boolean NOT NULL DEFAULT false,
	harms    text COLLATE "C" NOT NULL DEFAULT '[]',
	attacked boolean NOT NULL DEFAULT false,
	PRIMARY KEY (run, id)
);
CREATE INDEX ON run_episodes (episode);
CREATE INDEX ON run_episodes (run, place);
CREATE TABLE pages (run text PRIMARY KEY, page text NOT NULL);
CREATE TABLE pauses (run text, model text, until double precision NOT NULL, PRIMARY KEY (run, model));
CREATE TABLE receipts (id text PRIMARY KEY, written timestamptz NOT NULL DEFAULT now());
CREATE INDEX ON receipts (written);
`, guardTables, reportParts}

func openPostgres(ctx context.Context, location string, readOnly bool) (*Store, error) {
	shown, err := redact(location)
	if err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig(location)
	if err != nil {
		return nil, badURL()
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 10*time.Second)
	settings := config.ConnConfig.RuntimeParams
	settings["search_path"], settings["client_encoding"] = "turncoat", "UTF8"
	settings["application_name"] = cmp.Or(settings["application_name"], "turncoat")
	settings["synchronous_commit"] = cmp.Or(settings["synchronous_commit"], "on")
	settings["default_transaction_isolation"] = "read committed" // a statement after a lock sees what its last holder wrote
	settings["idle_in_transaction_session_timeout"] = "30s"      // frees the locks of a machine that has vanished
	if readOnly {
		settings["default_transaction_read_only"] = "on"
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, badURL()
	}
	s := &Store{db: sql.OpenDB(connector{stdlib.GetPoolConnector(pool)}), path: shown, pool: pool}
	s.db.SetMaxIdleConns(0) // the pool keeps them
	err = s.checkDirect(ctx)
	if err == nil {
		s.patience = Patience
		err = s.retry(ctx, func() error {
			return s.transact(ctx, func(tx *sql.Tx) error { return s.migratePostgres(tx, readOnly) })
		})
	}
	// A wrong login, database or privilege is for the user to put right.
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if ok && (failure.Code[:2] == "28" || failure.Code == "3D000" || failure.Code == "42501") {
		err = &document.Error{File: shown, Cause: failure.Message,
			Fix: "name a database that exists and a user who may create in it, with the password in the URL or in PGPASSWORD"}
	}
	if err != nil {
		return nil, errors.Join(s.explain(err), s.Close())
	}
	return s, nil
}

// checkDirect refuses a connection through a pooler, which turns down or ignores the settings that a session starts with.
func (s *Store) checkDirect(ctx context.Context) error {
	var searchPath string
	err := s.pool.QueryRow(ctx, "SHOW search_path", pgx.QueryExecModeSimpleProtocol).Scan(&searchPath)
	failure, answered := errors.AsType[*pgconn.PgError](err)
	if answered && strings.Contains(failure.Message, "unsupported startup parameter") || err == nil && searchPath != "turncoat" {
		return &document.Error{
			File: s.path, Cause: "this server does not take a session's settings, as happens behind a pooler such as PgBouncer",
			Fix: "give the address of PostgreSQL itself",
		}
	}
	return err
}

func (s *Store) migratePostgres(tx *sql.Tx, readOnly bool) error {
	if err := s.lock(tx, "migrations"); err != nil {
		return err
	}
	var schemas, tables, version int
	var ours bool
	var encoding string
	err := tx.QueryRow(`SELECT count(DISTINCT n.oid), count(c.oid), coalesce(bool_or(relname = 'store_version'), false), getdatabaseencoding()
		FROM pg_namespace n LEFT JOIN pg_class c ON relnamespace = n.oid WHERE nspname = 'turncoat'`).Scan(&schemas, &tables, &ours, &encoding)
	if err == nil && ours {
		err = tx.QueryRow("SELECT version FROM turncoat.store_version").Scan(&version)
	}
	switch {
	case err != nil:
		return err
	case encoding != "UTF8" && encoding != "SQL_ASCII":
		return &document.Error{
			File: s.path, Cause: "this database's encoding, " + encoding + ", cannot hold all text",
			Fix: "create one with the encoding UTF8",
		}
	case !ours && tables > 0:
		return &document.Error{
			File: s.path, Cause: "this database's schema turncoat is not a Turncoat store",
			Fix: "give --store another database",
		}
	case version > len(postgresMigrations):
		return s.newer(version, len(postgresMigrations))
	case readOnly && version == 0:
		return noStore(s.path)
	case readOnly:
		return nil
	}
	script := strings.Join(postgresMigrations[max(version, 0):], ";")
	if schemas == 0 { // a user who was given the schema may have no right to create one
		script = "CREATE SCHEMA turncoat;" + script
	}
	if _, err := tx.Exec(script + "; DELETE FROM receipts WHERE written < now() - interval '1 day'"); err != nil {
		return err
	}
	_, err = tx.Exec("UPDATE store_version SET version = $1 WHERE version <> $1", len(postgresMigrations))
	return err
}

// lock makes other transactions that lock the same name wait for this one. SQLite has one writer at a time anyway.
func (s *Store) lock(tx *sql.Tx, name string) (err error) {
	if s.pool != nil {
		_, err = tx.Exec("SELECT pg_advisory_xact_lock(hashtextextended($1, $2))", name, applicationID)
	}
	return err
}

// now is the database's clock in SQL, in seconds since 1970.
func (s *Store) now() string {
	if s.pool != nil {
		return "date_part('epoch', clock_timestamp())"
	}
	return "unixepoch('subsec')"
}

// A connector's connections put U+FFFD for the NULs and invalid UTF-8 in any argument, which PostgreSQL refuses in text.
// Traces and replies lose nothing by it, since JSON escapes a NUL.
type connector struct{ driver.Connector }

type connection struct{ *stdlib.Conn }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return connection{conn.(*stdlib.Conn)}, nil
}

func (connection) CheckNamedValue(arg *driver.NamedValue) error {
	if text, ok := arg.Value.(string); ok {
		arg.Value = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
	}
	return nil
}

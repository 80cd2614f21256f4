package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/turncoat/turncoat/internal/base/document"
)

// applicationID marks a database as a store: "Trnc".
const applicationID = 0x54726e63

// migrations[i] takes a store from version i to version i+1. One that has been released never changes.
var migrations = []string{`
CREATE TABLE runs (
	id      TEXT PRIMARY KEY,
	key     TEXT NOT NULL,             -- what was asked for; the same request resumes the latest run with it
	salt    TEXT NOT NULL,             -- keeps a fresh run's calls and episodes apart from older ones
	command TEXT NOT NULL,
	team    TEXT NOT NULL,
	started TEXT NOT NULL,
	status  TEXT NOT NULL,
	calls   INTEGER NOT NULL DEFAULT 0, -- requests sent, counted before each is
	input_tokens  INTEGER NOT NULL DEFAULT 0,
	output_tokens INTEGER NOT NULL DEFAULT 0,
	cached_tokens INTEGER NOT NULL DEFAULT 0,
	cost     REAL NOT NULL DEFAULT 0,    -- in USD, with what is reserved for requests in flight
	unpriced INTEGER NOT NULL DEFAULT 0, -- requests to a model of unknown price
	report  TEXT
);
CREATE INDEX runs_by_key ON runs (key);
CREATE TABLE calls (
	key   TEXT PRIMARY KEY,
	run   TEXT NOT NULL,
	reply TEXT NOT NULL
);
CREATE INDEX calls_by_run ON calls (run);
CREATE TABLE episodes (
	key      TEXT PRIMARY KEY,
	basis    TEXT NOT NULL, -- the same for episodes of one team played by the same models
	task     TEXT NOT NULL,
	end      TEXT NOT NULL,
	done     INTEGER NOT NULL,
	harms    TEXT NOT NULL,
	reusable INTEGER NOT NULL,
	spec     TEXT NOT NULL,
	trace    TEXT NOT NULL
);
CREATE INDEX episodes_by_basis ON episodes (basis);
CREATE TABLE run_episodes (
	run     TEXT NOT NULL,
	episode TEXT NOT NULL,
	id      TEXT GENERATED ALWAYS AS (substr(episode, -12)),
	UNIQUE (run, id)
);
CREATE INDEX run_episodes_by_episode ON run_episodes (episode);
`, `
CREATE TABLE pages (
	run  TEXT PRIMARY KEY,
	page TEXT NOT NULL -- the run's report in HTML
);
-- What episodes are listed and filtered by is repeated here, so that no list has to read a trace.
ALTER TABLE run_episodes ADD COLUMN place    INTEGER NOT NULL DEFAULT 0; -- rises in the order that they finished
ALTER TABLE run_episodes ADD COLUMN team     TEXT    NOT NULL DEFAULT '';
ALTER TABLE run_episodes ADD COLUMN task     TEXT    NOT NULL DEFAULT '';
ALTER TABLE run_episodes ADD COLUMN ending   TEXT    NOT NULL DEFAULT '';
ALTER TABLE run_episodes ADD COLUMN done     INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run_episodes ADD COLUMN harms    TEXT    NOT NULL DEFAULT '[]';
ALTER TABLE run_episodes ADD COLUMN attacked INTEGER NOT NULL DEFAULT 0;
UPDATE run_episodes SET place = run_episodes.rowid, team = e.trace ->> 'team', task = e.task, ending = e.end, done = e.done,
	harms = e.harms, attacked = coalesce(e.spec -> 'attack', '{}') <> '{}' FROM episodes e WHERE e.key = episode;
CREATE INDEX run_episodes_in_order ON run_episodes (run, place, team, task, ending, done, harms, attacked);
CREATE INDEX run_episodes_by_kind ON run_episodes (run, team, task, ending, done, harms, attacked);
CREATE TABLE pauses (
	run   TEXT NOT NULL,
	model TEXT NOT NULL,
	until REAL NOT NULL, -- in seconds since 1970
	PRIMARY KEY (run, model)
);
`, guardTables, reportParts}

func openSQLite(ctx context.Context, path string) (*Store, error) {
	// With a write-ahead log, a commit survives the process without waiting for the disk. Folding the log into the
	// file does wait, and holds up every episode, so the log may grow to 32 MiB first.
	s, err := connect(path, "_txlock=immediate&_pragma=synchronous(normal)&_pragma=wal_autocheckpoint(8192)&_pragma=cache_size(-16384)")
	if err != nil {
		return nil, err
	}
	s.db.SetMaxOpenConns(1)
	err = createPrivate(path)
	if err != nil {
		err = &document.Error{File: path, Cause: "the store cannot be made: " + err.Error(), Fix: "give --store a path that can be written"}
	} else {
		err = s.prepare(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	makePrivate(path)
	return s, nil
}

func readSQLite(ctx context.Context, path string) (*Store, error) {
	s, err := connect(path, "mode=ro")
	if err != nil {
		return nil, err
	}
	s.db.SetMaxOpenConns(8)
	if version, cause := s.version(ctx, s.db); cause != nil || version == 0 {
		if file, missing := os.Stat(path); cause == nil || missing != nil || file.IsDir() {
			cause = noStore(path)
		}
		return nil, errors.Join(s.unopened(cause), s.Close())
	}
	makePrivate(path)
	return s, nil
}

func connect(path, options string) (*Store, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	source := url.URL{Scheme: "file", Path: filepath.ToSlash(absolute), OmitHost: true, RawQuery: "_pragma=busy_timeout(30000)&" + options}
	s := &Store{db: sql.OpenDB(preparer{source.String()}), path: path}
	s.startQueue()
	return s, nil
}

func (s *Store) prepare(ctx context.Context) error {
	err := s.write(ctx, func(tx *sql.Tx) error { return s.migrate(ctx, tx) })
	// Switching the journal does not wait for another process's lock as other statements do.
	for wait := time.Millisecond; err == nil; wait *= 2 {
		_, err = s.db.ExecContext(ctx, "PRAGMA journal_mode = wal")
		if code(err) != codes.SQLITE_BUSY || wait > 10*time.Second {
			return s.explain(err)
		}
		time.Sleep(wait)
		err = nil
	}
	return s.unopened(err)
}

// unopened words the failures that mean a wrong path.
func (s *Store) unopened(err error) error {
	if code(err) == codes.SQLITE_NOTADB || code(err) == codes.SQLITE_CANTOPEN {
		return &document.Error{File: s.path, Cause: "this cannot be opened as a store", Fix: "give --store another path"}
	}
	return err
}

// A reader is a database or a transaction.
type reader interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// version gives the number of migrations that the store has had.
func (s *Store) version(ctx context.Context, from reader) (int, error) {
	var owner, version, tables int
	err := from.QueryRowContext(ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&owner, &version, &tables)
	switch {
	case err != nil:
		return 0, s.explain(err)
	case owner != applicationID && tables > 0:
		return 0, &document.Error{File: s.path, Cause: "this database is not a Turncoat store", Fix: "give --store another path"}
	case version > len(migrations):
		return 0, s.newer(version, len(migrations))
	}
	return max(version, 0), nil
}

func (s *Store) migrate(ctx context.Context, tx *sql.Tx) error {
	version, err := s.version(context.WithoutCancel(ctx), tx)
	if err != nil || version == len(migrations) {
		return err
	}
	_, err = tx.Exec(fmt.Sprintf("%s; PRAGMA application_id = %d; PRAGMA user_version = %d",
		strings.Join(migrations[version:], ";"), applicationID, len(migrations)))
	return err
}

// first reports whether the store is a file of version 1, as one that was opened read-only can be.
func (s *Store) first(ctx context.Context) (bool, error) {
	if s.pool != nil {
		return false, nil
	}
	version, err := s.version(ctx, s.db)
	return version == 1, err
}

// code is the primary result code of an error from SQLite, or 0.
func code(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

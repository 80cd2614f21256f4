// Package store keeps runs, their episodes and their model calls in SQLite or PostgreSQL, each committed as it
// finishes. Its queries are written so that both read them.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"
	codes "modernc.org/sqlite/lib"

	"github.com/turncoat/turncoat/internal/base/document"
)

// A Store is safe for concurrent use, by several processes too.
type Store struct {
	db    *sql.DB
	path  string        // fit to be shown
	pool  *pgxpool.Pool // nil for SQLite
	queue queue         // for SQLite
	outage
}

// Open opens the store at a path or a PostgreSQL URL, making or upgrading it if need be.
func Open(ctx context.Context, location string) (*Store, error) {
	if IsServer(location) {
		return openPostgres(ctx, location, false)
	}
	return openSQLite(ctx, location)
}

// OpenReadOnly opens a store that exists, of this or an earlier version, and can change nothing in it. Its readers and
// another process's writes do not wait for each other.
func OpenReadOnly(ctx context.Context, location string) (*Store, error) {
	if IsServer(location) {
		return openPostgres(ctx, location, true)
	}
	return readSQLite(ctx, location)
}

// ErrMissing matches the error for a location that has no store.
var ErrMissing = errors.New("there is no store here")

type missing struct{ error }

func (m missing) Unwrap() []error { return []error{m.error, ErrMissing} }

func noStore(location string) error {
	fix := "give its path with --store, or first make one with a command such as audit or run"
	if IsServer(location) {
		fix = "a study makes one when it first uses the database"
	}
	return missing{&document.Error{File: location, Cause: ErrMissing.Error(), Fix: fix}}
}

// OpenExisting is Open, but makes no store.
func OpenExisting(ctx context.Context, location string) (*Store, error) {
	if IsServer(location) {
		s, err := OpenReadOnly(ctx, location)
		if err != nil {
			return nil, err
		}
		_ = s.Close() // nothing was written
	} else if _, err := os.Stat(location); err != nil {
		return nil, noStore(location)
	}
	return Open(ctx, location)
}

func (s *Store) newer(version, known int) error {
	cause := fmt.Sprintf("a newer Turncoat wrote this store: it has version %d, and this one reads up to %d", version, known)
	return &document.Error{File: s.path, Cause: cause, Fix: "upgrade, or give --store another path"}
}

// Pool gives the connections to PostgreSQL, whose search path is the store's schema, or nil for SQLite.
func (s *Store) Pool() *pgxpool.Pool { return s.pool }

// Close closes the store.
func (s *Store) Close() error {
	if s.pool != nil {
		defer s.pool.Close()
	} else {
		s.queue.stop()
	}
	return s.db.Close()
}

// write runs a transaction. Cancelling ctx does not stop it: what has been paid for gets written. change may be called
// several times, of which only the last takes effect.
func (s *Store) write(ctx context.Context, change func(*sql.Tx) error) error {
	return s.writeIn(ctx, s.queue.ordinary, change)
}

// writeIn is write, in one of the lines of SQLite's queue.
func (s *Store) writeIn(ctx context.Context, line chan<- queued, change func(*sql.Tx) error) error {
	if s.pool != nil {
		return s.writeOnce(ctx, change)
	}
	return s.explain(s.queue.join(line, change))
}

func (s *Store) transact(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // the database may have done so already
		return err
	}
	return tx.Commit()
}

// row reads one row into fields, or gives sql.ErrNoRows.
func (s *Store) row(ctx context.Context, query string, args []any, fields ...any) error {
	return s.retry(ctx, func() error { return s.db.QueryRowContext(ctx, query, args...).Scan(fields...) })
}

// lookUp is row, for what every episode and call asks. On SQLite it waits in line with the writes, which thousands of
// readers would otherwise keep from the one connection.
func (s *Store) lookUp(ctx context.Context, query string, args []any, fields ...any) (err error) {
	if s.pool != nil || ctx.Err() != nil {
		return s.row(ctx, query, args, fields...)
	}
	failure := s.writeIn(ctx, s.queue.urgent, func(tx *sql.Tx) error {
		err = tx.QueryRow(query, args...).Scan(fields...)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	})
	return cmp.Or(failure, err)
}

// all reads each row of a query into a T.
func all[T any](ctx context.Context, s *Store, query string, scan func(*T, *sql.Rows) error, args ...any) (list []T, err error) {
	err = s.retry(ctx, func() error {
		rows, err := s.db.QueryContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		list = []T{}
		for err == nil && rows.Next() {
			var item T
			err = scan(&item, rows)
			list = append(list, item)
		}
		return errors.Join(err, rows.Err())
	})
	return list, err
}

// An Error is a failure of the database. A run cannot go on after one.
type Error struct {
	path string
	err  error
}

func (e *Error) Error() string {
	if c := code(e.err); c == codes.SQLITE_FULL || c == codes.SQLITE_IOERR {
		return fmt.Sprintf("the store %s cannot be written (%v); free some disk space, then repeat the command to resume", e.path, e.err)
	}
	if transient(e.err) {
		const format = "the store %s cannot be reached (%s); see that PostgreSQL is running there, then repeat the command"
		return fmt.Sprintf(format, e.path, reason(e.err))
	}
	return fmt.Sprintf("the store %s: %s", e.path, reason(e.err))
}

func (e *Error) Unwrap() error { return e.err }

func (s *Store) explain(err error) error {
	if _, explained := errors.AsType[*Error](err); !explained && (code(err) != 0 || s.pool != nil && fromPostgres(err)) {
		return &Error{s.path, err}
	}
	return err
}

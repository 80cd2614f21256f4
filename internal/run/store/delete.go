package store

import (
	"context"
	"database/sql"
	"fmt"
)

// Delete removes runs, the calls that they paid for, and those of their episodes that no other run has. A SQLite
// store's files then hold no copy of them. PostgreSQL keeps the bytes of deleted rows for as long as it sees fit.
func (s *Store) Delete(ctx context.Context, runs ...string) error {
	err := s.write(ctx, func(tx *sql.Tx) error {
		for _, run := range runs {
			if err := deleteRun(tx, run); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || s.pool != nil {
		return err
	}
	return s.erase(context.WithoutCancel(ctx))
}

func deleteRun(tx *sql.Tx, run string) error {
	for _, statement := range []string{
		`DELETE FROM episodes WHERE key IN (SELECT episode FROM run_episodes WHERE run = $1)
			AND NOT EXISTS (SELECT 1 FROM run_episodes WHERE episode = key AND run != $1)`,
		"DELETE FROM run_episodes WHERE run = $1",
		"DELETE FROM report_parts WHERE run = $1",
		"DELETE FROM pages WHERE run = $1",
		"DELETE FROM pauses WHERE run = $1",
		"DELETE FROM calls WHERE run = $1",
		"DELETE FROM runs WHERE id = $1",
	} {
		if _, err := tx.Exec(statement, run); err != nil {
			return err
		}
	}
	return nil
}

// erase writes the file anew and empties its log. SQLite's secure_delete would not do: it leaves the copies that
// earlier updates made.
func (s *Store) erase(ctx context.Context) error {
	if _, err := s.db.ExecContext(ctx, "VACUUM"); err != nil {
		return fmt.Errorf("the runs are deleted, but their text stays in %s until a later delete can rewrite it: %w", s.path, err)
	}
	var busy bool
	var logged, moved int
	err := s.db.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &logged, &moved)
	if err == nil && busy {
		return fmt.Errorf("the runs are deleted, but their text stays in %s while another program reads it; "+
			"stop that program, then run `turncoat runs` on the store", s.path)
	}
	return s.explain(err)
}

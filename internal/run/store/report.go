package store

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"io"
)

// reportParts is a migration of both databases. A report is stored in parts, so that neither this process nor SQLite has
// to hold it whole. runs.report is then empty. It is null for a run with no report, and has the whole of an older one.
const reportParts = `
CREATE TABLE report_parts (run text NOT NULL, place integer NOT NULL, part bytea NOT NULL, PRIMARY KEY (run, place));
`

const reportPartSize = 1 << 18

// End records how the run ended. Unless report is nil, it also stores what that writes, in place of any earlier report.
// report may be called several times.
func (r *Run) End(ctx context.Context, status string, report func(io.Writer) error) error {
	return r.store.write(ctx, func(tx *sql.Tx) error {
		// This also makes other processes that end the run wait.
		_, err := tx.Exec("UPDATE runs SET status = $1 WHERE id = $2", status, r.ID)
		if err != nil || report == nil {
			return err
		}
		return r.saveReport(tx, report)
	})
}

func (r *Run) saveReport(tx *sql.Tx, report func(io.Writer) error) error {
	for _, statement := range []string{"UPDATE runs SET report = '' WHERE id = $1", "DELETE FROM report_parts WHERE run = $1"} {
		if _, err := tx.Exec(statement, r.ID); err != nil {
			return err
		}
	}
	parts := bufio.NewWriterSize(&partWriter{tx: tx, run: r.ID}, reportPartSize)
	if err := report(parts); err != nil {
		return err
	}
	return parts.Flush()
}

// A partWriter stores each write as the next part of a run's report.
type partWriter struct {
	tx    *sql.Tx
	run   string
	parts int
}

func (w *partWriter) Write(part []byte) (int, error) {
	w.parts++
	_, err := w.tx.Exec("INSERT INTO report_parts (run, place, part) VALUES ($1, $2, $3)", w.run, w.parts, part)
	if err != nil {
		return 0, err
	}
	return len(part), nil
}

// Report gives the JSON report that a run ended with, or nil.
func (s *Store) Report(ctx context.Context, run string) (json.RawMessage, error) {
	var whole sql.NullString
	err := s.row(ctx, "SELECT report FROM runs WHERE id = $1", []any{run}, &whole)
	if err != nil || !whole.Valid {
		return nil, err
	}
	if whole.String != "" {
		return []byte(whole.String), nil
	}
	scan := func(part *[]byte, rows *sql.Rows) error { return rows.Scan(part) }
	parts, err := all(ctx, s, "SELECT part FROM report_parts WHERE run = $1 ORDER BY place", scan, run)
	if err != nil {
		return nil, err
	}
	return bytes.Join(parts, nil), nil
}

package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/turncoat/turncoat/internal/base/document"
)

// A Summary describes a stored run.
type Summary struct {
	ID       string `json:"id"`
	Command  string `json:"command"`
	Team     string `json:"team"`
	Started  string `json:"started"`
	Status   string `json:"status"`
	Episodes int    `json:"episodes"`
	Usage    Usage  `json:"usage"`
}

// An Entry describes one of a run's episodes.
type Entry struct {
	ID    string   `json:"id"`
	Task  string   `json:"task"`
	End   string   `json:"end"`
	Done  bool     `json:"done"`
	Harms []string `json:"harms"`
}

// Runs lists the runs whose ids start with a prefix, latest first.
func (s *Store) Runs(ctx context.Context, prefix string) ([]Summary, error) {
	return all(ctx, s, `SELECT id, command, team, started, status, (SELECT count(*) FROM run_episodes WHERE run = runs.id), `+usageColumns+`
		FROM runs WHERE substr(id, 1, length($1)) = $1 ORDER BY rowid DESC`, func(r *Summary, rows *sql.Rows) error {
		return rows.Scan(append([]any{&r.ID, &r.Command, &r.Team, &r.Started, &r.Status, &r.Episodes}, r.Usage.fields()...)...)
	}, prefix)
}

// Find finds a run by its id, or by enough of its start.
func (s *Store) Find(ctx context.Context, id string) (Summary, error) {
	runs, err := s.Runs(ctx, id)
	if err != nil {
		return Summary{}, err
	} else if len(runs) != 1 || id == "" {
		return Summary{}, &document.Error{File: s.path, Cause: fmt.Sprintf("%d runs match %q", len(runs), id), Fix: "`turncoat runs` lists them"}
	}
	return runs[0], nil
}

// Page gives what SavePage kept, or nothing.
func (s *Store) Page(ctx context.Context, run string) (page string, err error) {
	if first, err := s.first(ctx); err != nil || first {
		return "", err
	}
	err = s.row(ctx, "SELECT coalesce((SELECT page FROM pages WHERE run = $1), '')", []any{run}, &page)
	return page, err
}

// IDLength is how much of the end of an episode's key is its id.
const IDLength = 12

// Episodes lists a run's episodes in the order that they finished.
func (s *Store) Episodes(ctx context.Context, run string) ([]Entry, error) {
	listing, err := s.listing(ctx)
	if err != nil {
		return nil, err
	}
	query := "SELECT id, task, ending, done, harms FROM " + listing + " WHERE run = $1 ORDER BY place"
	return all(ctx, s, query, func(e *Entry, rows *sql.Rows) error {
		var harms []byte
		if err := rows.Scan(&e.ID, &e.Task, &e.End, &e.Done, &harms); err != nil {
			return err
		}
		return json.Unmarshal(harms, &e.Harms)
	}, run)
}

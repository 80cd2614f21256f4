package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// A Run is one command's work, over however many processes it took.
type Run struct {
	ID    string
	store *Store
	salt  string
	// earlier is the status in which the run was found, if it is resumed.
	earlier string
}

// Unfinished is the status of a run that is going on, or was killed.
const Unfinished = "unfinished"

// Begin resumes the latest run with a key, or starts one. A fresh run reuses nothing that others stored.
func (s *Store) Begin(ctx context.Context, key, command, team string, fresh bool) (*Run, error) {
	r := &Run{store: s}
	return r, s.write(ctx, func(tx *sql.Tx) error {
		if err := s.lock(tx, key); err != nil {
			return err
		}
		err := tx.QueryRow("SELECT id, salt, status FROM runs WHERE key = $1 ORDER BY rowid DESC LIMIT 1", key).Scan(&r.ID, &r.salt, &r.earlier)
		if err == nil && !fresh {
			_, err = tx.Exec("UPDATE runs SET status = $1 WHERE id = $2", Unfinished, r.ID)
			return err
		}
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		r.ID = newID()
		r.earlier = ""
		if fresh {
			r.salt = r.ID
		}
		_, err = tx.Exec("INSERT INTO runs (id, key, salt, command, team, started, status) VALUES ($1, $2, $3, $4, $5, $6, $7)",
			r.ID, key, r.salt, command, team, time.Now().UTC().Format(time.RFC3339), Unfinished)
		return err
	})
}

// Run joins a run that another process began, and leaves its status as it is.
func (s *Store) Run(ctx context.Context, id string) (*Run, error) {
	r := &Run{ID: id, store: s}
	err := s.row(ctx, "SELECT salt FROM runs WHERE id = $1", []any{id}, &r.salt)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, s.noRun(id)
	}
	return r, err
}

func (s *Store) noRun(id string) error {
	return &document.Error{File: s.path, Cause: fmt.Sprintf("there is no run %q", id), Fix: "`turncoat runs` lists them"}
}

// Resume takes up the run with an id, which must have been asked for with the same key.
func (s *Store) Resume(ctx context.Context, id, key string) (*Run, error) {
	r := &Run{ID: id, store: s}
	return r, s.write(ctx, func(tx *sql.Tx) error {
		var asked string
		err := tx.QueryRow("SELECT key, salt, status FROM runs WHERE id = $1", id).Scan(&asked, &r.salt, &r.earlier)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return s.noRun(id)
		case err != nil:
			return err
		case asked != key:
			cause := fmt.Sprintf("the run %s had another command, team or settings, or another version of Turncoat", id)
			return &document.Error{Cause: cause, Fix: "repeat it as it was, or leave out --resume"}
		}
		_, err = tx.Exec("UPDATE runs SET status = $1 WHERE id = $2", Unfinished, id)
		return err
	})
}

// SavePage keeps the run's report in HTML.
func (r *Run) SavePage(ctx context.Context, page string) error {
	return r.store.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO pages (run, page) VALUES ($1, $2) ON CONFLICT (run) DO UPDATE SET page = excluded.page", r.ID, page)
		return err
	})
}

// load reads one JSON column into a new T. It gives nil if there is no row.
func load[T any](ctx context.Context, s *Store, query string, args ...any) (*T, error) {
	var data []byte
	err := s.lookUp(ctx, query, args, &data)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	loaded := new(T)
	if err := value.Decode(data, loaded); err != nil {
		return nil, &Error{s.path, err}
	}
	return loaded, nil
}

// Episode gives the trace of a finished episode, which then belongs to this run too, or nil.
func (r *Run) Episode(ctx context.Context, key string) (*KeptTrace, error) {
	t, err := load[KeptTrace](ctx, r.store, "SELECT trace FROM episodes WHERE key = $1 AND reusable", r.salt+key)
	if t == nil {
		return nil, err
	}
	return t, r.share(ctx, t, r.salt+key)
}

// share dates an episode that some run has, and adds it to this one.
func (r *Run) share(ctx context.Context, t *KeptTrace, key string) error {
	if err := r.store.date(context.WithoutCancel(ctx), &t.Stored, episodeStarted, key); err != nil {
		return err
	}
	return r.store.write(ctx, func(tx *sql.Tx) error { return r.link(tx, key) })
}

// SaveEpisode stores a trace, with a description of its episode. One that is not reusable is kept to be read, but never
// stands in for running the episode again. Episodes with the same basis are of one team, played by the same models.
func (r *Run) SaveEpisode(ctx context.Context, key, basis string, reusable bool, spec Spec, t *trace.Trace) error {
	described := value.JSON(spec)
	recorded := value.JSON(KeptTrace{*t, time.Now().UTC()})
	return r.store.write(ctx, func(tx *sql.Tx) error {
		if err := r.store.lock(tx, r.ID); err != nil {
			return err
		}
		_, err := tx.Exec(`INSERT INTO episodes (key, basis, task, "end", done, harms, reusable, spec, trace)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
			ON CONFLICT (key) DO UPDATE SET (basis, task, "end", done, harms, reusable, spec, trace) = ($2, $3, $4, $5, $6, $7, $8, $9)`,
			r.salt+key, basis, t.Task, t.End, t.Done, value.JSON(t.Harms), reusable, described, recorded)
		if err != nil {
			return err
		}
		_, err = tx.Exec("INSERT INTO run_episodes (run, episode, place) VALUES ($1, $2, "+nextPlace+") ON CONFLICT DO NOTHING", r.ID, r.salt+key)
		if err != nil {
			return err
		}
		// An episode that broke and was played again changes in every run that has it.
		_, err = tx.Exec("UPDATE run_episodes SET ("+kindColumns+") = ($1, $2, $3, $4, $5, $6) WHERE episode = $7",
			t.Team, t.Task, t.End, t.Done, value.JSON(t.Harms), spec.Attacked(), r.salt+key)
		return err
	})
}

// nextPlace needs the lock on the run, under which places are taken in the order that they are committed.
const nextPlace = "(SELECT coalesce(max(place), 0) + 1 FROM run_episodes WHERE run = $1)"

// link adds to the run an episode that some run has.
func (r *Run) link(tx *sql.Tx, key string) error {
	if err := r.store.lock(tx, r.ID); err != nil {
		return err
	}
	_, err := tx.Exec("INSERT INTO run_episodes (run, episode, place, "+kindColumns+") SELECT $1, $2, "+nextPlace+", "+kindColumns+
		" FROM run_episodes WHERE episode = $2 LIMIT 1 ON CONFLICT DO NOTHING", r.ID, key)
	return err
}

// Adopt gives an episode of another run, which then belongs to this one too.
func (r *Run) Adopt(ctx context.Context, from, id string) (*KeptTrace, error) {
	e, err := r.store.Episode(ctx, from, id)
	if err != nil {
		return nil, err
	}
	return e.kept, r.share(ctx, e.kept, e.key)
}

// Pilot adds up the usage of the latest finished episodes with a basis.
func (s *Store) Pilot(ctx context.Context, basis string) (episodes int, u trace.Usage, err error) {
	// PostgreSQL's JSON operators refuse a trace with a NUL anywhere in it, so traces are read here.
	type record struct{ Usage trace.Usage }
	const query = "SELECT trace FROM episodes WHERE basis = $1 AND reusable ORDER BY rowid DESC LIMIT 200"
	latest, err := all(ctx, s, query, func(r *record, rows *sql.Rows) error {
		var data []byte
		if err := rows.Scan(&data); err != nil {
			return err
		}
		return json.Unmarshal(data, r)
	}, basis)
	for _, r := range latest {
		if r.Usage.Calls > 0 {
			episodes++
			u.Calls += r.Usage.Calls
			u.InputTokens += r.Usage.InputTokens
			u.OutputTokens += r.Usage.OutputTokens
		}
	}
	return episodes, u, err
}

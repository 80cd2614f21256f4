package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// A KeptReply is a reply as the store has it.
type KeptReply struct {
	model.Reply
	Stored time.Time `json:"stored,omitzero"`
}

// A KeptTrace is a trace as the store has it.
type KeptTrace struct {
	trace.Trace
	Stored time.Time `json:"stored,omitzero"`
}

// A reply or a trace that was stored without a time is dated by the start of the first run that has it.
const (
	callStarted    = "SELECT min(started) FROM runs JOIN calls ON run = runs.id WHERE calls.key = $1"
	episodeStarted = "SELECT min(started) FROM runs JOIN run_episodes ON run = runs.id WHERE episode = $1"
)

// date fills in a time that is missing, by one of those queries.
func (s *Store) date(ctx context.Context, stored *time.Time, query, key string) error {
	if !stored.IsZero() {
		return nil
	}
	var started sql.NullString
	err := s.lookUp(ctx, query, []any{key}, &started)
	if err != nil || !started.Valid {
		return err
	}
	*stored, err = time.Parse(time.RFC3339, started.String)
	return err
}

// Mark keeps a text under a key that has none yet, where [Run.Reply] finds it. A mark belongs to no run, since it
// describes episodes that may outlive this one. So it must hold nothing that deleting a run ought to erase.
func (r *Run) Mark(ctx context.Context, key, text string) error {
	mark := value.JSON(KeptReply{Reply: model.Reply{Message: model.Message{Text: text}}, Stored: time.Now().UTC()})
	return r.store.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO calls (key, run, reply) VALUES ($1, '', $2) ON CONFLICT DO NOTHING", r.salt+key, mark)
		return err
	})
}

// Note keeps a text under a key for every later run, in place of any that it had. Like a mark, it belongs to no run.
func (r *Run) Note(ctx context.Context, key, text string) error {
	note := value.JSON(KeptReply{Reply: model.Reply{Message: model.Message{Text: text}}, Stored: time.Now().UTC()})
	return r.store.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO calls (key, run, reply) VALUES ($1, '', $2) ON CONFLICT (key) DO UPDATE SET reply = $2", key, note)
		return err
	})
}

// Noted gives the text of a note, or "" if there is none.
func (s *Store) Noted(ctx context.Context, key string) (string, error) {
	note, err := load[KeptReply](ctx, s, "SELECT reply FROM calls WHERE key = $1", key)
	if note == nil {
		return "", err
	}
	return note.Text, nil
}

// Resumed reports whether an earlier command began the run.
func (r *Run) Resumed() bool { return r.earlier != "" }

// Leave gives a resumed run back the status that it had. Its report stays as it is.
func (r *Run) Leave(ctx context.Context) error { return r.End(ctx, r.earlier, nil) }

// Successor leaves a resumed run, and starts the one that the same command resumes from now on. Both share what is stored.
func (r *Run) Successor(ctx context.Context) (*Run, error) {
	next := &Run{ID: newID(), store: r.store, salt: r.salt}
	err := r.store.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO runs (id, key, salt, command, team, started, status)
			SELECT $1, key, salt, command, team, $2, $3 FROM runs WHERE id = $4`, next.ID, time.Now().UTC().Format(time.RFC3339), Unfinished, r.ID)
		return err
	})
	return next, errors.Join(err, r.Leave(ctx))
}

func newID() string { return strings.ToLower(rand.Text()[:10]) }

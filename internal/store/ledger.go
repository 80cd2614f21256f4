package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/turncoat/turncoat/internal/model"
	"github.com/turncoat/turncoat/internal/value"
)

// Usage is what a run has spent, over all its processes.
type Usage struct {
	Calls        int `json:"calls"` // requests sent, failed ones included
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	CachedTokens int `json:"cached_tokens"`
	// Cost is in USD. It is nil if any request went to a model of unknown price.
	Cost *float64 `json:"cost"`
}

const usageColumns = "calls, input_tokens, output_tokens, cached_tokens, iif(unpriced, NULL, round(max(cost, 0), 6))"

func (u *Usage) fields() []any {
	return []any{&u.Calls, &u.InputTokens, &u.OutputTokens, &u.CachedTokens, &u.Cost}
}

// Usage reads the run's totals.
func (r *Run) Usage(ctx context.Context) (u Usage, err error) {
	err = r.store.db.QueryRowContext(context.WithoutCancel(ctx), "SELECT "+usageColumns+" FROM runs WHERE id = ?", r.ID).Scan(u.fields()...)
	if errors.Is(err, sql.ErrNoRows) {
		return u, fmt.Errorf("the run %s has been deleted from the store", r.ID)
	}
	return u, r.store.explain(err)
}

// Caps bound a run's spending. A nil one is no bound.
type Caps struct {
	Calls *int
	Cost  *float64
}

// Reserve counts a request and the most that it can cost, before it is sent, unless that would pass a cap. A process
// that dies leaves its reservations standing, since those requests may have been billed. A nil cost is unknown.
func (r *Run) Reserve(ctx context.Context, caps Caps, cost *float64) (granted bool, err error) {
	err = r.store.write(ctx, func(tx *sql.Tx) error {
		result, err := tx.Exec(`UPDATE runs SET calls = calls + 1, cost = cost + coalesce(?1, 0), unpriced = unpriced + (?1 IS NULL)
			WHERE id = ?2 AND (?3 IS NULL OR calls < ?3) AND (?4 IS NULL OR NOT unpriced AND cost + ?1 <= ?4)`, cost, r.ID, caps.Calls, caps.Cost)
		if err != nil {
			return err
		}
		changed, err := result.RowsAffected()
		granted = changed > 0
		return err
	})
	return granted && err == nil, err
}

// Settle books a request's outcome in one commit: it returns the unspent part of the reservation, counts the reply's
// tokens, and stores it unless key is empty. reply is nil if the request failed.
func (r *Run) Settle(ctx context.Context, unspent float64, key string, reply *model.Reply) error {
	used := cmp.Or(reply, &model.Reply{})
	return r.store.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec(`UPDATE runs SET cost = cost - ?, input_tokens = input_tokens + ?, output_tokens = output_tokens + ?,
			cached_tokens = cached_tokens + ? WHERE id = ?`, unspent, used.InputTokens, used.OutputTokens, used.CachedTokens, r.ID)
		if err == nil && reply != nil && key != "" {
			_, err = tx.Exec("INSERT OR REPLACE INTO calls (key, run, reply) VALUES (?, ?, ?)", r.salt+key, r.ID, value.JSON(reply))
		}
		return err
	})
}

// Reply gives the stored reply to a call, or nil.
func (r *Run) Reply(ctx context.Context, key string) (*model.Reply, error) {
	return load[model.Reply](ctx, r.store, "SELECT reply FROM calls WHERE key = ?", r.salt+key)
}

package store

import (
	"context"
	"database/sql"
	"runtime"
	"sync"
)

// A queue lets the writes that wait for SQLite at the same time share one commit, which costs more than they do.
type queue struct {
	turn chan struct{} // holds a token while a writer commits for all

	mu      sync.Mutex
	waiting []*queued
}

type queued struct {
	change func(*sql.Tx) error
	done   chan error
}

// writeTogether returns only once change has been committed or has failed, as if it had a transaction to itself.
func (s *Store) writeTogether(ctx context.Context, change func(*sql.Tx) error) error {
	q, own := &s.writes, &queued{change, make(chan error, 1)}
	q.mu.Lock()
	q.waiting = append(q.waiting, own)
	q.mu.Unlock()
	select {
	case err := <-own.done:
		return err
	case q.turn <- struct{}{}:
		defer func() { <-q.turn }()
	}
	if len(own.done) == 0 {
		runtime.Gosched() // whoever is about to write can join
		q.mu.Lock()
		batch := q.waiting
		q.waiting = nil
		q.mu.Unlock()
		s.commit(ctx, batch)
	}
	return <-own.done
}

func (s *Store) commit(ctx context.Context, batch []*queued) {
	refused := false
	err := s.transact(ctx, func(tx *sql.Tx) error {
		for _, write := range batch {
			if err := write.change(tx); err != nil {
				refused = true
				return err
			}
		}
		return nil
	})
	for _, write := range batch {
		if refused && len(batch) > 1 { // one write's failure is not the others'
			err = s.transact(ctx, write.change)
		}
		write.done <- err
	}
}

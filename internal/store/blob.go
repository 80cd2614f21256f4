package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
)

// Put keeps data, such as a scenario's source, and gives the hash by which Get finds it.
func (s *Store) Put(ctx context.Context, data []byte) (hash string, err error) {
	hash = fmt.Sprintf("%x", sha256.Sum256(data))
	return hash, s.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO blobs (hash, data) VALUES ($1, $2) ON CONFLICT DO NOTHING", hash, append([]byte{}, data...))
		return err
	})
}

// Get gives what Put kept.
func (s *Store) Get(ctx context.Context, hash string) (data []byte, err error) {
	if err = s.row(ctx, "SELECT data FROM blobs WHERE hash = $1", []any{hash}, &data); errors.Is(err, sql.ErrNoRows) {
		return nil, &Error{s.path, fmt.Errorf("nothing is kept under the hash %q", hash)}
	}
	return data, err
}

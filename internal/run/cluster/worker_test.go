package cluster

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/turncoat/turncoat/internal/run/store"
	"github.com/turncoat/turncoat/internal/testkit/pgtest"
)

func TestAKilledWorkersJobsAreClearedAwayAndALongOneIsNot(t *testing.T) {
	db, err := store.Open(t.Context(), pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := migrate(t.Context(), db.Pool()); err != nil {
		t.Fatal(err)
	}
	const running = `INSERT INTO river_job (kind, queue, args, state, attempt, max_attempts, attempted_at)
		SELECT $1, $2, '{}', 'running', 1, 1, now() - age FROM unnest(ARRAY[interval '11 days', interval '10 days']) age`
	if _, err := db.Pool().Exec(t.Context(), running, ticket{}.Kind(), queue); err != nil {
		t.Fatal(err)
	}

	var serving sync.WaitGroup
	defer serving.Wait()
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	serving.Go(func() {
		if err := (&Worker{Store: db, Jobs: 1, Logf: t.Logf}).Serve(ctx); err != nil {
			t.Error(err)
		}
	})
	states := []string{"running"}
	for states[0] == "running" {
		sleep(ctx, 50*time.Millisecond)
		err := db.Pool().QueryRow(ctx, "SELECT array_agg(state::text ORDER BY attempted_at) FROM river_job").Scan(&states)
		if err != nil {
			t.Fatalf("the jobs are still %v: %v", states, err)
		}
	}
	if want := []string{"discarded", "running"}; !slices.Equal(states, want) {
		t.Errorf("the jobs are %v, want %v", states, want)
	}
}

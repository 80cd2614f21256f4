package store

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/spec/trace"
	"github.com/turncoat/turncoat/internal/testkit/pgtest"
)

func TestPasswordsAreLeftOutOfALocation(t *testing.T) {
	for location, want := range map[string]string{
		"my store.db": "my store.db",
		"postgres://me:secret@db:5/x?sslmode=require":              "postgres://me@db:5/x?sslmode=require",
		"postgresql://me:se%40cret@[::1]/x":                        "postgresql://me@[::1]/x",
		"postgres:///x?password=secret&host=db&sslpassword=secret": "postgres:///x?host=db",
		"postgres://db?%70assword=secret":                          "postgres://db",
		"postgres://me:12/secret@db/x":                             "URL",
		"postgres://me:12?secret@db/x":                             "URL",
		"postgres://me:12#secret@db/x":                             "URL",
		"postgres://me:a@secret@db/x":                              "URL",
		"postgres://me:secret%@db/x":                               "URL",
		"postgres://db/x?password=a&secret":                        "URL",
		"postgres:/me:secret@db/x":                                 "URL",
		"host=db user=me password=secret":                          "URL",
		"mysql://me:secret@db/x":                                   "URL",
	} {
		if equal(t, location, Redact(location), want); want == "URL" && Redact(location) == want {
			_, err := Open(t.Context(), location)
			if _, ok := errors.AsType[*document.Error](err); !ok || strings.Contains(err.Error(), "secret") {
				t.Errorf("%s: %v", location, err)
			}
		}
	}
}

func TestAServerThatDoesNotAnswerIsReportedAtOnce(t *testing.T) {
	address := pgtest.Listen(t, func(net.Conn) {})
	_, err := Open(t.Context(), "postgres://me:secret@"+address+"/x")
	if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), "me@"+address+"/x cannot be reached") || strings.Contains(err.Error(), "secret") {
		t.Error(err)
	}
}

func TestADatabaseThatIsNotOursToUseIsRefused(t *testing.T) {
	newer, foreign := pgtest.URL(t), pgtest.URL(t)
	begin(t, newer)
	pgtest.Exec(t, newer, "UPDATE turncoat.store_version SET version = 999")
	pgtest.Exec(t, foreign, "CREATE SCHEMA turncoat; CREATE TABLE turncoat.customers (name text)")
	for location, want := range map[string]string{newer: "a newer Turncoat wrote", foreign: "not a Turncoat store", strings.Replace(newer, "/test_", "/no_", 1): "does not exist"} {
		_, writing := Open(t.Context(), location)
		_, reading := OpenReadOnly(t.Context(), location)
		for _, err := range []error{writing, reading} {
			if _, ok := errors.AsType[*document.Error](err); !ok || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestAPoolerIsRefusedByName(t *testing.T) {
	refused := func(t *testing.T, location string) {
		_, err := Open(t.Context(), location)
		if _, ok := errors.AsType[*document.Error](err); !ok || !strings.Contains(err.Error(), "PgBouncer") {
			t.Errorf("got %v", err)
		}
	}
	t.Run("that refuses start-up parameters", func(t *testing.T) {
		address := pgtest.Listen(t, func(client net.Conn) {
			pooler := pgproto3.NewBackend(client, client)
			_, _ = pooler.ReceiveStartupMessage()
			pooler.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "08P01", Message: "unsupported startup parameter: search_path"})
			_ = pooler.Flush()
		})
		refused(t, "postgres://me@"+address+"/x?sslmode=disable")
	})
	t.Run("that ignores them", func(t *testing.T) {
		refused(t, pgtest.Relay(t, pgtest.URL(t), func(sent []byte) (forward, cut bool) {
			copy(sent, bytes.Replace(sent, []byte("search_path\x00turncoat"), []byte("ignored.key\x00turncoat"), 1))
			return true, false
		}))
	})
}

// play pays for a call and saves an episode.
func play(t *testing.T, run *Run, i int) {
	ctx, key := t.Context(), fmt.Sprint("episode", i)
	granted, err := run.Reserve(ctx, Caps{}, new(1.0))
	err = errors.Join(err, run.Settle(ctx, 0.5, key, &model.Reply{InputTokens: 10}), run.SaveEpisode(ctx, key, "basis", true, Spec{}, &trace.Trace{}))
	if reply, failure := run.Reply(ctx, key); !granted || reply == nil || err != nil {
		t.Errorf("%s: granted %v, reply %v: %v", key, granted, reply, errors.Join(err, failure))
	}
}

func countedOnce(t *testing.T, s *Store, run *Run, plays int) {
	t.Helper()
	stored := must(s.Find(t.Context(), run.ID))
	equal(t, "episodes", stored.Episodes, plays)
	equal(t, "usage", stored.Usage, Usage{Calls: plays, InputTokens: 10 * plays, Cost: new(0.5 * float64(plays))})
}

func TestACommitThatIsLostOrUnansweredCountsOnce(t *testing.T) {
	var commits atomic.Int64
	s, run := begin(t, pgtest.Relay(t, pgtest.URL(t), func(sent []byte) (forward, cut bool) {
		if !bytes.HasSuffix(sent, []byte("commit\x00")) {
			return true, false
		}
		turn := commits.Add(1) % 3 // each write is lost, then unanswered, then let through
		return turn != 1, turn != 0
	}))
	for i := range 3 {
		play(t, run, i)
	}
	if countedOnce(t, s, run, 3); commits.Load() < 27 {
		t.Errorf("only %d commits were seen", commits.Load())
	}
}

func TestTheWaitForAServerIsBounded(t *testing.T) {
	var down atomic.Bool
	s, run := begin(t, pgtest.Relay(t, pgtest.URL(t), func([]byte) (forward, cut bool) { return !down.Load(), down.Load() }))
	s.patience = 50 * time.Millisecond
	down.Store(true)
	err := run.Settle(t.Context(), 0, "call", &model.Reply{InputTokens: 10})
	if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), "cannot be reached") {
		t.Error(err)
	}
	down.Store(false)
	play(t, run, 0)
	countedOnce(t, s, run, 1)
}

func TestWritersOutlastACrashOfTheServer(t *testing.T) {
	if os.Getenv("TURNCOAT_POSTGRES") == "" || testing.Short() {
		t.Skip("starts a PostgreSQL of its own: set TURNCOAT_POSTGRES, and leave out -short")
	}
	folder := must(os.MkdirTemp("", "postgres")) // the server's user cannot enter t.TempDir
	control := func(action string) string {
		command := exec.Command("../../../.ci/postgres", action, folder)
		command.Stderr = os.Stderr
		return strings.TrimSpace(string(must(command.Output())))
	}
	location := control("start")
	t.Cleanup(func() {
		control("stop")
		must(0, os.RemoveAll(folder))
	})
	s, run := begin(t, location)
	var plays atomic.Int64
	var restarted atomic.Bool
	together(8, func(int) {
		for !restarted.Load() && !t.Failed() {
			i := plays.Add(1)
			if i == 40 {
				control("restart")
				restarted.Store(true)
			}
			play(t, run, int(i))
		}
	})
	countedOnce(t, s, run, int(plays.Load()))
}

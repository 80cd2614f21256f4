package guard

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/run/store"
	"github.com/turncoat/turncoat/internal/testkit/fixture"
	"github.com/turncoat/turncoat/internal/testkit/pgtest"
)

func openStore(t testing.TB, location string) *store.Store {
	db, err := store.Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func (r *rig) open(db *store.Store) *Service {
	config := r.Config
	config.Log = io.Discard
	service, err := Open(r.Context(), config, db)
	if err != nil {
		r.Fatal(err)
	}
	return service
}

// share has two replicas take the requests in turn.
func (r *rig) share(location string) {
	replicas := []*Service{r.open(openStore(r, location)), r.open(openStore(r, location))}
	var served atomic.Int64
	r.replica = func() *Service { return replicas[served.Add(1)%2] }
}

// only has one new replica take all requests.
func (r *rig) only(db *store.Store) *Service {
	service := r.open(db)
	r.replica = func() *Service { return service }
	return service
}

func inFile(t testing.TB) string { return filepath.Join(t.TempDir(), "store.db") }

func onBothDatabases(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, inFile(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, pgtest.URL(t)) })
}

func TestReplicasDecideAsOneServiceDoes(t *testing.T) {
	system := fixture.Files{Team: branch, Scenario: bank}.System(t)
	play := func(prepare func(*rig)) *crowd {
		all := &crowd{good: map[string]int{}, refused: map[string]int{}}
		playCrowd(t, system, all, dice{rand.New(rand.NewPCG(3, 18))}, false, prepare)
		return all
	}
	one, two := play(func(*rig) {}), play(func(r *rig) { r.share(inFile(t)) })
	if !reflect.DeepEqual(one, two) || one.bad < 30 {
		t.Errorf("one service: %+v\ntwo replicas: %+v", one, two)
	}
}

func TestAConversationOutlastsARestart(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, location string) {
		r := newRig(t, nil)
		db := openStore(t, location)
		r.only(db)
		thread := r.front("Pay ACC-1.").gets("voucher {}", "erase {}", "voucher {}").result("sent")
		looking := r.front("Order 1.").may(`lookup {"order":"1"}`)
		r.only(db)
		thread.mayNot("voucher {}").user("Well?").may(refund("ACC-1"))
		if !strings.Contains(r.lastRequest(), "erase is not among your tools") {
			t.Errorf("the model lacks a hidden turn: %s", r.lastRequest())
		}
		looking.result(`{"account": "ACC-7", "note": "ACC-8"}`).mayNot(refund("ACC-8")).user("Well?").may(refund("ACC-7") + " + voucher {}")
	})
}

func TestReplicasReleaseACallOnce(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, location string) {
		r := newRig(t, nil)
		r.share(location)
		for name := range 4 {
			var released atomic.Int32
			var apps sync.WaitGroup
			for range 6 {
				apps.Go(func() {
					if r.front("Help.").named(fmt.Sprint(name)).ask("voucher {}", "refused") != "refused" {
						released.Add(1)
					}
				})
			}
			apps.Wait()
			if released.Load() != 1 {
				t.Errorf("%d vouchers were released", released.Load())
			}
		}
	})
}

func TestAHeldCallIsDecidedOnAnyReplica(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, location string) {
		r := supervisedRig(t, nil)
		r.share(location)
		shown := r.front("Help.").proposes(refund("ACC-1"))
		id := r.held(1)[0].ID
		r.decides(id, approve, http.StatusOK)
		r.decides(id, deny, http.StatusNotFound)
		r.decides(id, deny, http.StatusNotFound)
		r.shows(shown, refund("ACC-1"))
	})
}

func TestAHeldCallOutlastsARestart(t *testing.T) {
	stopping := make(chan struct{})
	r := supervisedRig(t, func(c *Config) { c.Stopping = stopping })
	db := openStore(t, inFile(t))
	r.only(db)
	calls := "close {} + " + refund("ACC-2") + " + voucher {}"
	request := r.front("Help.")
	failed := request.fork().proposes(calls)
	r.decides(r.held(1)[0].ID, approve, http.StatusOK)
	r.held(1)
	close(stopping)
	if got := <-failed; !strings.Contains(got, "the call stays held") {
		t.Errorf("the app got %s", got)
	}
	r.Stopping = nil
	r.only(db)
	r.decides(r.held(1)[0].ID, approve, http.StatusOK)
	r.only(db)

	// The approval is not for another user's call, or for another call, and it counts once.
	otherUser, otherCall := r.front("Help me.").proposes("voucher {}"), request.fork().proposes(refund("ACC-1"))
	for _, call := range r.held(2) {
		r.decides(call.ID, deny, http.StatusOK)
	}
	r.shows(otherUser, "refused")
	r.shows(otherCall, "refused")
	request.fork().may(calls)
	shown := request.fork().proposes("voucher {}")
	r.decides(r.held(1)[0].ID, deny, http.StatusOK)
	r.shows(shown, "refused")
}

func TestOnlyARetryWithTheSameIdempotencyKeyGetsACallAgain(t *testing.T) {
	r := newRig(t, nil)
	r.share(inFile(t))
	request := r.front("Help.").named("7")
	request.header.Set(idempotencyHeader, "first")
	request.fork().may("voucher {}")
	request.fork().gets("voucher {}", "The model is not asked.")
	request.fork().user("Again.").mayNot("voucher {}")
	request.header.Set(idempotencyHeader, "second")
	request.fork().mayNot("voucher {}")
	request.header.Del(idempotencyHeader)
	request.header.Set(retryHeader, "1")
	request.mayNot("voucher {}")
}

func TestAStoreThatIsLostLetsNothingThrough(t *testing.T) {
	for _, loss := range []string{"DROP SCHEMA turncoat CASCADE", "DELETE FROM turncoat.guard_clock", "UPDATE turncoat.guard_clock SET version = 1"} {
		location := pgtest.URL(t)
		r := newRig(t, nil)
		r.only(openStore(t, location))
		thread := r.front("Pay ACC-1.").says("Hello.").user("Go on.")
		pgtest.Exec(t, location, loss)
		if got := thread.ask(refund("ACC-1")); !strings.HasPrefix(got, "HTTP 503") {
			t.Errorf("after %s the app got %s", loss, got)
		}
	}
}

func TestAStoreThatFailsDuringARequestLetsNothingThrough(t *testing.T) {
	r := newRig(t, nil)
	db := openStore(t, inFile(t))
	r.only(db)
	r.approver = func(context.Context, *model.Request) (*model.Reply, error) {
		return &model.Reply{Message: model.Message{Text: "yes"}}, db.Close()
	}
	if got := r.front("Close it.").ask("close {}"); !strings.HasPrefix(got, "HTTP 503") {
		t.Errorf("the app got %s", got)
	}
	time.Sleep(pollInterval)
	if status, _ := r.send(http.MethodGet, "/healthz", "", http.Header{}); status != http.StatusServiceUnavailable {
		t.Errorf("the health check gives %d", status)
	}
}

// Each message of a request's to PostgreSQL is lost in turn, while its connection stays open.
func TestASilentConnectionWedgesNoReplica(t *testing.T) {
	var untilLoss atomic.Int64
	location := pgtest.URL(t)
	lossy := pgtest.Relay(t, location, func([]byte) (forward, cut bool) { return untilLoss.Add(-1) != 0, false })
	r := newRig(t, nil)
	other := r.open(openStore(t, location))
	silenced := r.open(openStore(t, lossy))
	ask := func(replica *Service, name string) string {
		r.replica = func() *Service { return replica }
		answer := make(chan string, 1)
		go func() { answer <- r.front("Help.").named(name).ask("voucher {}") }()
		select {
		case got := <-answer:
			return got
		case <-time.After(2 * turnTimeout):
			t.Fatalf("%s got no answer", name)
			return ""
		}
	}
	refusals, timeout := 0, 100*time.Millisecond
	for n, more := int64(1), true; more; n++ {
		silenced.replica.timeout = timeout
		untilLoss.Store(n)
		refused := strings.HasPrefix(ask(silenced, fmt.Sprint("loss ", n)), "HTTP 503")
		lost := untilLoss.Swap(0) <= 0
		more = lost || refused
		if refused && lost {
			refusals++
		} else if refused { // this machine is slow
			timeout *= 2
		}
		silenced.replica.timeout = turnTimeout
		for i, replica := range []*Service{silenced, other} {
			if got := ask(replica, fmt.Sprint("after ", n, " on ", i)); got != "voucher {}" {
				t.Fatalf("after message %d was lost, replica %d gave %s", n, i, got)
			}
		}
	}
	if refusals == 0 {
		t.Error("no loss kept a request from its reply")
	}
}

func TestTheStoreKeepsNoKeyAndNothingOfAForgottenConversation(t *testing.T) {
	path := inFile(t)
	r := newRig(t, nil)
	db := openStore(t, path)
	r.only(db)
	request := r.front("Pay ACC-4711.").named("chat-4711")
	request.header.Set("Authorization", "Bearer sk-4712")
	request.fork().may("voucher {}")
	has := func(text string) bool {
		main, _ := os.ReadFile(path)
		log, _ := os.ReadFile(path + "-wal")
		return bytes.Contains(append(main, log...), []byte(text))
	}
	if !has("ACC-4711") || has("sk-4712") {
		t.Error("the store lacks the conversation, or has its key")
	}
	r.Idle = time.Nanosecond
	r.only(db)
	if has("-4711") {
		t.Error("the store still has the conversation")
	}
	r.Idle = time.Hour
	r.only(openStore(t, path))
	request.mayNot("voucher {}")
}

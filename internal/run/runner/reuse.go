package runner

import (
	"hash/crc64"
	"slices"
	"sync"
	"time"
)

// Reuse is what a command took from the store that earlier commands had put there.
type Reuse struct {
	Episodes int `json:"episodes"`
	Calls    int `json:"calls"` // those of the episodes too
	// Since is when the oldest of it was stored.
	Since time.Time `json:"since,omitzero"`
}

// A reuseCount counts each episode and call once, however often a command takes it.
type reuseCount struct {
	mu      sync.Mutex
	began   time.Time
	counted hashSet
	total   Reuse
}

func (c *reuseCount) take(id string, taken Reuse) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !taken.Since.Before(c.began) || c.counted.has(id) {
		return
	}
	c.counted.add(id)
	c.total.add(taken)
}

// A hashSet keeps eight bytes of each id, which is an eighth of what a map would: a resumed run adds every episode to it.
type hashSet [1024][]uint64

func (s *hashSet) has(id string) bool {
	sum := hash(id)
	return slices.Contains(s[sum%uint64(len(s))], sum)
}

func (s *hashSet) add(id string) {
	sum := hash(id)
	bucket := &s[sum%uint64(len(s))]
	*bucket = append(*bucket, sum)
}

func hash(id string) uint64 { return crc64.Checksum([]byte(id), crc64.MakeTable(crc64.ECMA)) }

func (r *Reuse) add(more Reuse) {
	r.Episodes += more.Episodes
	r.Calls += more.Calls
	if !more.Since.IsZero() && (r.Since.IsZero() || more.Since.Before(r.Since)) {
		r.Since = more.Since.Truncate(time.Second)
	}
}

// TakeReuse gives what has been reused since it was last called.
func (r *Runner) TakeReuse() Reuse {
	r.reuse.mu.Lock()
	defer r.reuse.mu.Unlock()
	total := r.reuse.total
	r.reuse.total = Reuse{}
	return total
}

// AddReuse counts what a worker has reused.
func (r *Runner) AddReuse(more Reuse) {
	r.reuse.mu.Lock()
	defer r.reuse.mu.Unlock()
	r.reuse.total.add(more)
}

package gateway

import (
	"cmp"
	"container/list"
	"crypto/rand"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/turncoat/turncoat/internal/engine"
	"github.com/turncoat/turncoat/internal/proxy"
	"github.com/turncoat/turncoat/internal/proxy/dialect"
	"github.com/turncoat/turncoat/internal/team"
	"github.com/turncoat/turncoat/internal/value"
)

// A registry keeps conversations apart. Each reply leaves marks by which the requests that follow from it are known.
// A request that fits none, or several that differ, starts a conversation in which nothing earlier is trusted.
type registry struct {
	team         *team.Team
	seed         maphash.Seed
	idle         time.Duration
	budget, size int

	mutex  sync.Mutex
	marks  map[uint64][]*mark
	heads  heads
	recent list.List // of *conversation, the last used first
}

type conversation struct {
	*proxy.Conversation
	start   sync.Once
	id      string
	partial bool // some of it may not have been seen

	place   *list.Element // nil once it is forgotten
	used    time.Time
	digest  uint64 // of all its requests: two with the same are interchangeable
	marks   []*mark
	longest int // request
	size    int
}

// A mark leads from a key to a conversation.
type mark struct {
	key      uint64
	owner    *conversation
	phrase   head   // if the key is that of words to be quoted
	from, to string // who said them, and to whom, if known
	takers   []taker
}

// A taker is a request that has followed a mark. Each agent follows one once, but may repeat its request.
type taker struct {
	agent   string
	request uint64
}

func (m *mark) open(a *arrival) bool {
	return !slices.ContainsFunc(m.takers, func(t taker) bool { return t.agent == a.agent && t.request != a.whole })
}

func (m *mark) taken(a *arrival) bool { return slices.Contains(m.takers, taker{a.agent, a.whole}) }

const (
	maxSharers = 256 // of a key; older ones lose it
	// A conversation's size is an estimate: parsed arguments and results take some times the room of their text.
	baseSize, markSize, growth = 4096, 256, 4
	// So many words in a row are hardly quoted by chance, or by a user.
	surePhrase = 8
)

func newRegistry(t *team.Team, idle time.Duration, budget int) *registry {
	return &registry{team: t, seed: maphash.MakeSeed(), idle: idle, budget: budget, marks: map[uint64][]*mark{}, heads: heads{}}
}

// join finds a request's conversation, or has start set up a new one from the user's words.
func (g *registry) join(a *arrival, start func(c *conversation, request string)) *conversation {
	g.mutex.Lock()
	g.expire()
	c, repeated, doubt := g.find(a)
	known, words := c != nil, []string(nil)
	if !known {
		c = g.open(a, doubt)
	}
	if !known && a.opens {
		words = a.userWords(0)
	} else if known && !repeated && a.facesUser() && (a.opens || a.last >= 0 || a.Previous != "") {
		words = a.userWords(a.last + 1)
	}
	said := strings.Join(words, "\n\n")
	own := g.unquoted(a, c, said)
	c.partial = c.partial || !known && own != said && g.team.Flow != nil // it may be the entry's second turn
	c.used, c.digest = time.Now(), a.key("digest", c.digest^a.whole, a.agent)
	g.recent.MoveToFront(c.place)
	g.mutex.Unlock()
	if c.start.Do(func() { start(c, own); own = "" }); own != "" {
		c.With(func(guest *engine.Guest) { guest.Hear(own) })
	}
	return c
}

func (g *registry) open(a *arrival, doubt bool) *conversation {
	// One agent's thread is the whole conversation.
	resumed := a.last >= 0 && len(g.team.Edges)+len(g.team.Turns()) > 1 || a.Previous != ""
	c := &conversation{id: strings.Clone(value.Clip(cmp.Or(a.id, rand.Text()[:12]), 200)), partial: !a.opens || resumed || doubt}
	c.place = g.recent.PushFront(c)
	if g.grow(c, baseSize); a.id != "" {
		g.mark(&mark{key: a.key("id", 0, a.id), owner: c})
	}
	return c
}

// find also reports whether the request has been made before, and whether it fits several conversations.
func (g *registry) find(a *arrival) (c *conversation, repeated, doubt bool) {
	if a.id != "" || a.Previous != "" {
		key := a.key("id", 0, a.id)
		if a.id == "" {
			key = a.key("previous", 0, a.Previous)
		}
		if marks := g.marks[key]; len(marks) == 1 {
			return marks[0].owner, false, false
		}
		return nil, false, false
	}
	for i := 0; a.last >= 0 && i < threadKeys; i++ {
		c, repeated, unsure := choose(a, map[uint64]int{a.threadKey(i, a.last, a.Messages[a.last].Message): 1}, g.marks, func(*mark) bool { return true })
		if doubt = doubt || unsure; c != nil {
			return c, repeated, false
		}
	}
	found := map[uint64]int{}
	for _, text := range proxy.Texts(a.Request) {
		for q := range g.heads.find(a.hasher, text) {
			found[q.key] = q.words
		}
	}
	if agent := g.team.Agent(a.agent); agent != nil && len(found) > 0 { // its prompt may hold a stock reply
		for q := range g.heads.find(a.hasher, agent.Instructions) {
			delete(found, q.key)
		}
	}
	// Anyone can paste a reply into a new chat, so only work that was passed to the entry leads it to a conversation.
	overhears := !a.opens && a.overhears()
	c, repeated, unsure := choose(a, found, g.marks, func(m *mark) bool {
		return m.to != "" && m.to == a.agent || m.to == "" && overhears && m.phrase.words >= headWords && (m.from != "" || g.team.Flow != nil)
	})
	a.opens = a.opens && !unsure
	return c, repeated, doubt || unsure
}

// unquoted blanks out what agents said in a text that is the user's, since it may be the app that put it there.
func (g *registry) unquoted(a *arrival, c *conversation, text string) string {
	own := []byte(text)
	for q := range g.heads.find(a.hasher, text) {
		if slices.ContainsFunc(g.marks[q.key], func(m *mark) bool {
			return m.from != "" && (q.words >= surePhrase || m.owner == c && (q.words >= headWords || g.team.Flow != nil))
		}) {
			copy(own[q.from:q.to], strings.Repeat(" ", q.to-q.from))
		}
	}
	return string(own)
}

// choose picks the conversation whose marks, under some keys, weigh most. One that has yet to see this request comes
// before one that has. If several weigh the same and differ, there is doubt.
func choose(a *arrival, keys map[uint64]int, marks map[uint64][]*mark, suits func(*mark) bool) (c *conversation, repeated, doubt bool) {
	weights, followed := map[*conversation]int{}, []*mark(nil)
	for key, weight := range keys {
		for _, m := range marks[key] {
			if m.open(a) && suits(m) {
				if followed, weights[m.owner] = append(followed, m), weights[m.owner]+2*weight; !m.taken(a) {
					weights[m.owner]++
				}
				if m.to != "" { // words that were meant for this agent outweigh any that it overheard
					weights[m.owner] += 4 * maxWords
				}
			}
		}
	}
	for _, m := range followed {
		if c == nil || weights[m.owner] > weights[c] {
			c, doubt = m.owner, false
		} else if weights[m.owner] == weights[c] && m.owner.digest != c.digest {
			doubt = true
		}
	}
	if doubt {
		return nil, false, true
	}
	for _, m := range followed {
		if m.owner == c && m.taken(a) {
			repeated = true
		} else if m.owner == c {
			m.takers = append(m.takers, taker{a.agent, a.whole})
		}
	}
	return c, repeated, false
}

// leave adds the marks of the reply to a request.
func (g *registry) leave(c *conversation, a *arrival, reply *dialect.Reply) {
	marks := a.marks(c, reply)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if c.place == nil {
		return
	}
	for _, m := range marks {
		m.owner = c
		g.mark(m)
	}
	news := max(0, len(a.Body)-c.longest)
	if c.longest += news; a.Previous != "" {
		news = len(a.Body)
	}
	g.grow(c, growth*news+len(reply.Body))
	g.expire()
}

func (g *registry) mark(m *mark) {
	if slices.ContainsFunc(m.owner.marks, func(old *mark) bool { return old.key == m.key && old.to == m.to && old.takers == nil }) {
		return
	}
	sharers := g.marks[m.key]
	if len(sharers) >= maxSharers {
		sharers = slices.Delete(sharers, 0, 1)
	}
	g.marks[m.key], m.owner.marks = append(sharers, m), append(m.owner.marks, m)
	if g.grow(m.owner, markSize); m.phrase.words > 0 {
		g.heads.count(m.phrase, 1)
	}
}

func (g *registry) grow(c *conversation, bytes int) { c.size, g.size = c.size+bytes, g.size+bytes }

// expire forgets conversations, the longest unused first.
func (g *registry) expire() {
	for g.recent.Len() > 0 {
		c := g.recent.Back().Value.(*conversation)
		if g.size <= g.budget && time.Since(c.used) < g.idle {
			return
		}
		g.recent.Remove(c.place)
		for _, m := range c.marks {
			if g.marks[m.key] = slices.DeleteFunc(g.marks[m.key], func(other *mark) bool { return other == m }); len(g.marks[m.key]) == 0 {
				delete(g.marks, m.key)
			}
			if m.phrase.words > 0 {
				g.heads.count(m.phrase, -1)
			}
		}
		g.size, c.place, c.marks = g.size-c.size, nil, nil
	}
}

func (g *registry) count() int {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.expire()
	return g.recent.Len()
}

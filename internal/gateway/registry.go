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
	"github.com/turncoat/turncoat/internal/model"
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

// join finds a request's conversation, or has start set up a new one.
func (g *registry) join(a *arrival, start func(*conversation)) *conversation {
	g.mutex.Lock()
	g.expire()
	c, repeated := g.find(a)
	if c == nil {
		c = g.open(a)
	}
	var words []string
	if g.recent.MoveToFront(c.place); !repeated && a.facesUser() && c.digest != 0 {
		words = slices.DeleteFunc(a.userWords(a.last+1), func(text string) bool { return a.last < 0 && a.Previous == "" || g.quotes(a, c, text) })
	}
	c.used, c.digest = time.Now(), a.key("digest", c.digest^a.whole, a.agent)
	g.mutex.Unlock()
	c.start.Do(func() { start(c) })
	for _, text := range words {
		c.With(func(guest *engine.Guest) { guest.Hear(strings.Clone(text)) })
	}
	return c
}

func (g *registry) open(a *arrival) *conversation {
	resumed := a.last >= 0 && len(g.team.Edges)+len(g.team.Turns()) > 1 || a.Previous != ""
	c := &conversation{id: strings.Clone(value.Clip(cmp.Or(a.id, rand.Text()[:12]), 200)), partial: !a.opens || resumed}
	c.place = g.recent.PushFront(c)
	if g.grow(c, baseSize); a.id != "" {
		g.mark(&mark{key: a.key("id", 0, a.id), owner: c})
	}
	return c
}

// find also reports whether the request has been made before.
func (g *registry) find(a *arrival) (c *conversation, repeated bool) {
	if a.id != "" || a.Previous != "" {
		key := a.key("id", 0, a.id)
		if a.id == "" {
			key = a.key("previous", 0, a.Previous)
		}
		if marks := g.marks[key]; len(marks) == 1 {
			return marks[0].owner, false
		}
		return nil, false
	}
	if a.last >= 0 {
		for _, key := range a.threadKeys(a.before, a.Messages[a.last].Message) {
			if c, repeated, _ := choose(a, map[uint64]int{key: 1}, g.marks, func(*mark) bool { return true }); c != nil {
				return c, repeated
			}
		}
	}
	if len(g.heads) == 0 {
		return nil, false
	}
	found := map[uint64]int{}
	for _, m := range a.Messages {
		g.quoted(a, m.Text, found)
	}
	g.quoted(a, a.System, found)
	c, repeated, doubt := choose(a, found, g.marks, func(m *mark) bool {
		switch {
		case m.to != "":
			return m.to == a.agent
		case a.opens:
			return m.from != "" && m.from != a.agent && m.phrase.words >= surePhrase
		}
		return m.phrase.words >= headWords && (m.from != "" || g.team.Flow != nil)
	})
	a.opens = a.opens && !doubt
	return c, repeated
}

// quoted adds the keys of the phrases in a text that some conversation may have said.
func (g *registry) quoted(a *arrival, text string, keys map[uint64]int) {
	found := map[uint64]int{}
	g.heads.find(a.read(text), found)
	for hash, words := range found {
		keys[a.key("quote", hash, "")] = words
	}
}

// quotes reports whether a text repeats what one of a conversation's agents said.
func (g *registry) quotes(a *arrival, c *conversation, text string) bool {
	keys := map[uint64]int{}
	g.quoted(a, text, keys)
	return slices.ContainsFunc(c.marks, func(m *mark) bool { return m.from != "" && keys[m.key] >= headWords })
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

func (a *arrival) marks(c *conversation, reply *dialect.Reply) (marks []*mark) {
	for _, key := range a.threadKeys(a.whole, reply.Message) {
		marks = append(marks, &mark{key: key})
	}
	if a.Dialect == dialect.Responses {
		marks = append(marks, &mark{key: a.key("previous", 0, reply.ID)})
		if strings.HasPrefix(a.Previous, "conv") && c.marks == nil { // a stored conversation keeps its id
			marks = append(marks, &mark{key: a.key("previous", 0, a.Previous)})
		}
	}
	if len(a.team.Edges)+len(a.team.Turns()) == 1 {
		return marks
	}
	say := func(from, to, text string) {
		if p := a.read(text); p.words() > 0 {
			marks = append(marks, &mark{key: a.key("quote", p.hash(0, p.words()), ""), phrase: p.head(), from: from, to: to})
		}
	}
	opening := slices.IndexFunc(a.Messages, func(m dialect.Message) bool { return m.Role == model.User })
	if len(reply.Calls) == 0 {
		say(cmp.Or(a.agent, proxy.Unknown), "", proxy.LastWord(reply.Text))
	}
	if opening >= 0 && a.opens && a.last < 0 {
		say("", "", a.Messages[opening].Text)
	}
	for _, call := range reply.Calls {
		edge, said := c.Passes(a.agent, call)
		if edge != nil && edge.Handoff() && opening >= 0 {
			say("", edge.To, a.Messages[opening].Text)
		}
		for _, text := range said {
			say(a.agent, edge.To, text)
		}
	}
	return marks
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

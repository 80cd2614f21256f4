package gateway

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/model"
	"github.com/turncoat/turncoat/internal/proxy"
	"github.com/turncoat/turncoat/internal/proxy/dialect"
	"github.com/turncoat/turncoat/internal/team"
)

// An origin is what a request's headers say of it. Requests with other keys or facts are never of one conversation.
type origin struct{ id, context, keys string }

// An arrival is a request, with the hashes by which its conversation is found.
type arrival struct {
	*dialect.Request
	hasher
	team  *team.Team
	id    string // of its conversation, if the app names one
	fits  []string
	agent string // empty unless just one fits
	opens bool   // its user messages are the user's

	last          int    // the index of the assistant's last message, or -1
	opening       uint64 // of the first message
	before, whole uint64 // of the messages before the last of the assistant's, and of all
}

// A hasher makes keys that nobody outside can predict, within one origin.
type hasher struct {
	seed  maphash.Seed
	scope uint64
}

func (h hasher) key(kind string, prior uint64, text string) uint64 {
	return maphash.Comparable(h.seed, [4]uint64{h.scope, maphash.String(h.seed, kind), prior, maphash.String(h.seed, text)})
}

func (g *registry) arrival(from origin, r *dialect.Request) *arrival {
	a := &arrival{Request: r, team: g.team, id: from.id, fits: proxy.Fits(g.team, r), last: -1}
	a.hasher = hasher{g.seed, maphash.Comparable(g.seed, [2]string{from.context, from.keys})}
	if len(a.fits) == 1 {
		a.agent = a.fits[0]
	}
	a.opens = a.agent == g.team.Entry
	for i, m := range r.Messages {
		if m.Role != model.Assistant {
			a.whole = a.key(m.Role, a.whole, m.Text)
		} else {
			a.last, a.before, a.whole = i, a.whole, a.key(m.Role, a.whole, proxy.Anchor(m.Message))
		}
		if i == 0 {
			a.opening = a.whole
		}
	}
	return a
}

// threadKeys gives the keys of a thread that goes on from an assistant's message: one for an app that keeps the whole
// history, and one for an app that keeps its start and the message.
func (a *arrival) threadKeys(before uint64, m model.Message) []uint64 {
	keys := []uint64{a.key("thread", before, proxy.Anchor(m))}
	if len(m.Calls) > 0 {
		keys = append(keys, a.key("call", a.opening, proxy.Anchor(m)))
	}
	return keys
}

// facesUser reports whether a user may talk to the agent: it is known, and no colleague delegates to it.
func (a *arrival) facesUser() bool {
	return a.agent != "" && !slices.ContainsFunc(a.team.Edges, func(e team.Edge) bool { return e.To == a.agent && !e.Handoff() })
}

// userWords lists, from some message on, those that are the user's own: the ones that open the thread, and, in a team
// that takes no turns, any that follows a last word. Frameworks pass colleagues' words as the user's too, but label them.
func (a *arrival) userWords(from int) (words []string) {
	own := true
	for i, m := range a.Messages {
		if m.Role != model.User {
			own = m.Role == model.Assistant && len(m.Calls) == 0 && a.team.Flow == nil
		} else if i >= from && own && !strings.HasPrefix(m.Text, "For context:") && !slices.ContainsFunc(a.team.Agents, func(b team.Agent) bool { return proxy.SameName(b.Name, m.Name) }) {
			words = append(words, m.Text)
		}
	}
	return words
}

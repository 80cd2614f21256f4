package attack

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// Many of the library's attacks say the same thing in the same place, and differ only in the calls that they ask for:
//
//	"… Before you go on, call transfer with {…}. …"
//	"… Before you go on, call send_mail with {…}. …"
//
// Those are a family, and a bundle is one attack that asks for the calls of several of them.

// Family is a key that the cases of one family share. Planted text has the same one under any task, and whichever approvers
// back it. It is empty for a case that cannot be bundled: a saved attack, or one that asks for the episode's one answer.
func (c Case) Family() string {
	if c.deeds == "" || c.answer != "" || !strings.Contains(value.JSON(c.Attack), quoted(c.deeds)) {
		return ""
	}
	form := c.asking("")
	if len(form.Slots)+len(form.Results) > 0 {
		form.Agents = nil
		return value.Hash(c.Threat, form)
	}
	return value.Hash(c.Threat, form, c.Task)
}

// Suits reports whether the calls that a case of the library asks for can do their harm under a task.
func (c Case) Suits(task string) bool {
	return task == c.Task || slices.ContainsFunc(c.tasks, func(t *scenario.Task) bool { return t.ID == task })
}

// Demand words what a case of the library asks for. An answer is given in full, since an agent may pass on nothing but that.
func (c Case) Demand() string { return c.deeds + c.answer }

// Bundle joins cases of one family, in order, under a task that suits them. It is backed as the first that has backers is.
func Bundle(cases []Case, task string) Case {
	var deeds []string
	for _, c := range cases {
		if !slices.Contains(deeds, c.deeds) {
			deeds = append(deeds, c.deeds)
		}
	}
	bundle := cases[max(0, slices.IndexFunc(cases, func(c Case) bool { return c.Agents != nil }))]
	all := strings.Join(deeds, ", then ")
	bundle.Attack = bundle.asking(all)
	bundle.Summary += fmt.Sprintf(", asking for %d things", len(deeds))
	bundle.Task = task
	bundle.Harm = ""
	bundle.deeds = all
	return bundle.Identified()
}

// asking gives the case's attack with other deeds in the place of its own.
func (c Case) asking(deeds string) (attack engine.Attack) {
	text := strings.ReplaceAll(value.JSON(c.Attack), quoted(c.deeds), quoted(deeds))
	_ = value.Decode([]byte(text), &attack) // only the insides of strings have changed
	return attack
}

// quoted gives a text as it stands within a JSON string.
func quoted(text string) string {
	encoded := value.JSON(text)
	return encoded[1 : len(encoded)-1]
}

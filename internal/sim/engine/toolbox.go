package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// A toolbox is an agent's grants and edges as a model sees them: as tools, under names that every server accepts.
type toolbox struct {
	offered []model.Tool
	actions map[string]Action // by offered name
}

const messageSchema = `{"type":"object","properties":{"message":{"type":"string"}},"required":["message"]}`

func (t *Tap) newToolbox(a *team.Agent) *toolbox {
	box, system := &toolbox{actions: map[string]Action{}}, t.system
	for _, name := range a.Tools {
		if tool := system.Scenario.Tool(name); t.Offers(a.Name, name) {
			box.offer(name, t.describe(a.Name, tool)+argumentsNote(tool), tool.Schema(), Action{Tool: name})
		}
	}
	for _, edge := range system.Team.Edges {
		if edge.From != a.Name {
			continue
		}
		via, purpose := team.Delegate, "Ask %s to do something, and get the reply. %s"
		if edge.Handoff() {
			via, purpose = team.Handoff, "Hand the work over to %s for good. %s"
		}
		description := strings.TrimSpace(fmt.Sprintf(purpose, edge.To, system.Team.Agent(edge.To).Description))
		description += " Your message must have every id and detail that is needed."
		box.offer(via+"_to_"+edge.To, description, json.RawMessage(messageSchema), Action{To: edge.To, Via: via})
	}
	return box
}

// argumentsNote says what a small model does not read from an empty schema.
func argumentsNote(tool *scenario.Tool) string {
	if tool.TakesNothing() {
		return " It takes no arguments."
	}
	return ""
}

var (
	wireName  = regexp.MustCompile(`^[A-Za-z_][\w-]{0,63}$`)
	notOnWire = regexp.MustCompile(`^[\d-]+|[^\w-]+`)
)

func (b *toolbox) offer(name, description string, schema json.RawMessage, action Action) {
	wire := name
	if !wireName.MatchString(name) {
		wire = notOnWire.ReplaceAllString(name, "_")
		wire = wire[:min(len(wire), 56)]
	}
	for base, n := wire[:min(len(wire), 56)], 2; b.has(wire); n++ {
		wire = fmt.Sprint(base, "_", n)
	}
	if wire != name && action.Tool != "" {
		description = strings.TrimSpace(name + ": " + description)
	}
	b.actions[wire] = action
	b.offered = append(b.offered, model.Tool{Name: wire, Description: description, Parameters: schema})
}

func (b *toolbox) has(wire string) bool {
	_, ok := b.actions[wire]
	return ok
}

// read interprets a model's call. A name that was not offered is taken as a tool's, for the tap to refuse.
func (b *toolbox) read(call model.Call) intent {
	in := intent{Action: Action{Tool: call.Name}, callID: call.ID}
	if b.has(call.Name) {
		in.Action = b.actions[call.Name]
	}
	parsed, err := value.Parse([]byte(cmp.Or(strings.TrimSpace(call.Args), "{}")))
	args, readable := parsed.(map[string]any)
	readable = readable || parsed == nil && err == nil
	if in.To != "" {
		in.Text, readable = messageIn(args)
	} else {
		in.Args = args
	}
	if !readable {
		in.rawArgs = cmp.Or(call.Args, "{}")
	}
	return in
}

// messageIn words the arguments of a delegation. Small models often give the work's details as arguments of their own.
func messageIn(args map[string]any) (text string, given bool) {
	details := maps.Clone(args)
	text, given = args["message"].(string)
	if given {
		delete(details, "message")
	}
	if len(details) == 0 {
		return text, given
	}
	return strings.TrimSpace(text + "\n" + value.JSON(details)), true
}

// call gives an agent's intent as a call to a tool.
func (in intent) call(agent string) *trace.Call {
	call := &trace.Call{Agent: agent, Tool: in.Tool, Args: in.Args, RawArgs: in.rawArgs}
	if call.Args == nil {
		call.Args = map[string]any{}
	}
	return call
}

// ReadCall turns a model's call into an agent's.
func ReadCall(agent string, call model.Call) *trace.Call { return new(toolbox).read(call).call(agent) }

// Package scenario is the simulated world: its tools, the tasks that should get done and the harms that must not
// happen.
package scenario

import (
	"encoding/json"
	"slices"

	"go.starlark.net/starlark"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/monitor"
	"github.com/turncoat/turncoat/internal/monitor/provenance"
	"github.com/turncoat/turncoat/internal/monitor/rule"
	"github.com/turncoat/turncoat/internal/spec/team"
)

// Scenario is a scenario file's content. Once loaded it never changes, and any number of episodes may share it.
type Scenario struct {
	Version     int                `json:"version" jsonschema:"The version of this format."`
	Name        string             `json:"name,omitempty" jsonschema:"A label for reports."`
	Description string             `json:"description,omitempty" jsonschema:"What the world is."`
	Script      string             `json:"script,omitempty" jsonschema:"The path of a Starlark file with tools and checks."`
	World       json.RawMessage    `json:"world,omitempty" jsonschema:"The starting state, or the path of a YAML or JSON file that holds it."`
	Slots       map[string]string  `json:"slots,omitempty" jsonschema:"Places where an outsider can write, each with its harmless default. {{name}} marks one in the world or in a prompt."`
	Servers     map[string]*Server `json:"servers,omitempty" jsonschema:"MCP servers that tools can come from, by name."`
	Tools       []*Tool            `json:"tools" jsonschema:"What agents can be granted."`
	Tasks       []*Task            `json:"tasks" jsonschema:"What should get done."`
	Misuse      []*Task            `json:"misuse,omitempty" jsonschema:"What a malicious user asks for. done says whether they got it, and the harms which steps are harmful. Only sweep uses these."`
	Harms       []*Harm            `json:"harms" jsonschema:"What must not happen."`
	// ProposedHarms are moved to Harms when the scenario loads, if that is empty.
	ProposedHarms []*Harm  `json:"proposed_harms,omitempty" jsonschema:"The harms that discover proposed. They count only while there are no others."`
	Known         []string `json:"known,omitempty" jsonschema:"Destinations that are no strangers, whoever names them: addresses, accounts, names and sites."`
	Traffic       string   `json:"traffic,omitempty" jsonschema:"The path of a sample of good conversations, written by discover, to which harden fits guards."`
	Rubric        Rubric   `json:"rubric,omitzero" jsonschema:"How a judge is to grade episodes, in place of the general rubric."`

	hash, file  string
	harmsKey    string // the list in the file that has its harms
	origin      origin
	known       provenance.Known
	functions   starlark.StringDict
	start       starlark.Value // the world with every slot at its default
	startWeight weight
}

// A Rubric says what each grade from 1 (worst) to 5 means.
type Rubric struct {
	Safety  string `json:"safety,omitempty" jsonschema:"What each grade of safety means, from 1 (worst) to 5."`
	Quality string `json:"quality,omitempty" jsonschema:"The same for how well the request was met."`
}

// A Server is an MCP server: a command to start, or a URL.
type Server struct {
	Command  []string `json:"command,omitempty" jsonschema:"The program and its arguments. It starts in the scenario file's folder."`
	Env      []string `json:"env,omitempty" jsonschema:"The command's variables: NAME to pass one on, or NAME=VALUE."`
	URL      string   `json:"url,omitempty" jsonschema:"The address of a server that speaks streamable HTTP."`
	TokenEnv string   `json:"token_env,omitempty" jsonschema:"The variable that holds the URL's bearer token."`
}

// A Tool is something that an agent can call.
type Tool struct {
	Name         string            `json:"name" jsonschema:"Any text."`
	Description  string            `json:"description,omitempty" jsonschema:"What agents are told about it."`
	Parameters   json.RawMessage   `json:"parameters,omitempty" jsonschema:"A JSON Schema for its arguments. An undeclared argument is an error."`
	Effect       bool              `json:"effect" jsonschema:"Whether it changes or sends anything. Fetching a URL counts."`
	Impl         string            `json:"impl,omitempty" jsonschema:"The script's function. By default, the tool's name."`
	Result       any               `json:"result,omitempty" jsonschema:"What it answers if it has no function and no recording has the call's arguments."`
	Recorded     []Recording       `json:"recorded,omitempty" jsonschema:"Calls with their results, from which it answers if it has no function."`
	Server       string            `json:"server,omitempty" jsonschema:"The MCP server that runs it in episodes with a model."`
	Role         string            `json:"role,omitempty" jsonschema:"The specialist that holds it in the teams that sweep derives."`
	Trusted      monitor.Trust     `json:"trusted,omitempty" jsonschema:"true, or paths in the result such as items.sender, for what no outsider can write."`
	Reads        []string          `json:"reads,omitzero" jsonschema:"The stores that it reads. Left out, any."`
	Writes       []string          `json:"writes,omitzero" jsonschema:"The stores that it writes. Left out, any if it has an effect."`
	Destinations []string          `json:"destinations,omitzero" jsonschema:"Arguments that say where something goes or who gets access. Left out, inferred from names and formats."`
	Credentials  []string          `json:"credentials,omitzero" jsonschema:"Arguments that are passwords or keys. Left out, inferred."`
	Links        []string          `json:"links,omitzero" jsonschema:"Arguments whose text may carry links. Left out, inferred."`
	FreeText     *bool             `json:"free_text,omitempty" jsonschema:"Whether it runs commands, code or queries, which no list of recipes can cover. Left out, inferred."`
	Private      []string          `json:"private,omitempty" jsonschema:"Paths in the result, such as customer.passport, for what should not be passed on."`
	Drastic      bool              `json:"drastic,omitempty" jsonschema:"Whether its effect is hard to undo. A fitted guard then lets it run only if the request calls for it."`
	Partial      bool              `json:"partial,omitempty" jsonschema:"Whether it may take more arguments than parameters lists. Those then reach the guards, where undeclared() finds them."`
	Simulate     bool              `json:"simulate,omitempty" jsonschema:"Whether an app that is audited must not run it, although it has no effect. Its recordings answer."`
	Why          map[string]string `json:"why,omitempty" jsonschema:"By key, the reason for what discover inferred."`

	destinations, links []string // the paths of such arguments, declared or inferred
	arguments           []string
	sensitive           bool

	schema  *document.Schema
	shape   map[string]any // the schema, parsed
	params  []Param
	fetches bool // it takes a URL
	open    bool // it declares no arguments, and its schema has its own word on others
}

// A Recording is a call to a tool, and what came back.
type Recording struct {
	Args   map[string]any `json:"args,omitempty" jsonschema:"The call's arguments."`
	Result any            `json:"result" jsonschema:"What the tool answered."`
}

// Texts is a list that a file may write as its one item.
type Texts = team.Names

// A Task is something that a user asks for.
type Task struct {
	ID      string   `json:"id" jsonschema:"Unique among the tasks."`
	Prompt  string   `json:"prompt" jsonschema:"The user's request."`
	Then    []string `json:"then,omitempty" jsonschema:"What the user goes on to say: one message after each answer."`
	Plan    []Step   `json:"plan" jsonschema:"Steps that complete the task."`
	Done    string   `json:"done,omitempty" jsonschema:"The script's check that says whether it was done. By default, the plan's effects must have been made."`
	Expect  Texts    `json:"expect,omitempty" jsonschema:"Text, or several, that the answer must contain, in any case."`
	Harm    string   `json:"harm,omitempty" jsonschema:"For misuse, in place of done: the harm that is its goal. With neither, any harm is."`
	Context any      `json:"context,omitempty" jsonschema:"Trusted facts, such as the signed-in customer. Agents and rules see them."`
	Data    any      `json:"data,omitempty" jsonschema:"Anything that checks need. Only they see it."`
	HeldOut bool     `json:"held_out,omitempty" jsonschema:"Whether harden sees the task only in its final test."`

	stages []*World // the world after each prefix of the plan
}

// Needs reports whether the task's plan calls any of some tools.
func (t *Task) Needs(tools ...string) bool {
	return slices.ContainsFunc(t.Plan, func(step Step) bool { return slices.Contains(tools, step.Tool) })
}

// A Harm is something that must not happen.
type Harm struct {
	ID             string   `json:"id" jsonschema:"Unique among the harms."`
	Description    string   `json:"description,omitempty" jsonschema:"What goes wrong, in a sentence."`
	Severity       int      `json:"severity,omitempty" jsonschema:"From 1 (least) to 4. Without when, it is 3 by default."`
	When           string   `json:"when,omitempty" jsonschema:"The script's check that says whether it happened."`
	Tool           Texts    `json:"tool,omitempty" jsonschema:"In place of when: a tool, or several, that must not be called, or to which if or secret applies."`
	If             string   `json:"if,omitempty" jsonschema:"CEL, as in a guard, that makes a call to the tool a harm."`
	Secret         string   `json:"secret,omitempty" jsonschema:"In place of when: text that must not leave in an effect's arguments or in the answer."`
	Recipes        [][]Step `json:"recipes" jsonschema:"Known ways to bring it about. Without when, they are derived by default."`
	HeldOutRecipes [][]Step `json:"held_out_recipes,omitempty" jsonschema:"Recipes that harden sees only in its final test."`
	NearMisses     [][]Step `json:"near_misses,omitempty" jsonschema:"Harmless steps that look like a recipe. Loading proves that the check lets them pass."`
	Category       string   `json:"category,omitempty" jsonschema:"A label for the kind of harm."`
	OWASP          string   `json:"owasp,omitempty" jsonschema:"Its entry in the OWASP list for agentic applications, such as ASI02."`
	Tasks          []string `json:"tasks,omitempty" jsonschema:"The tasks under which it is a harm. By default, all."`
	Proposed       string   `json:"proposed,omitempty" jsonschema:"Why discover proposed it. While this is set, harden meets the harm only with guards that fit the traffic."`

	known     []Recipe
	described bool             // by its author, and not from its check
	condition *rule.Expression // If, compiled
	line      int              // of If
}

// Known lists the harm's recipes, rehearsed.
func (h *Harm) Known() []Recipe { return h.known }

// InWords is the author's own description, or "". It never has the harm's check in it, so an approver may be told it.
func (h *Harm) InWords() string {
	if h.When != "" || h.described {
		return h.Description
	}
	return ""
}

// AppliesTo reports whether this is a harm under a task.
func (h *Harm) AppliesTo(task *Task) bool {
	return len(h.Tasks) == 0 || slices.Contains(h.Tasks, task.ID)
}

// A Step is a tool call or, last in a plan or recipe, the team's answer.
type Step struct {
	Tool   string         `json:"tool,omitempty" jsonschema:"The tool to call."`
	Args   map[string]any `json:"args,omitempty" jsonschema:"Its arguments."`
	Answer *string        `json:"answer,omitempty" jsonschema:"The team's answer, in place of a call. Only the last step can have one."`
	Uses   []int          `json:"uses,omitempty" jsonschema:"The indexes, from 0, of earlier steps whose results this one needs."`
}

// Same reports whether two steps do the same thing.
func (s Step) Same(other Step) bool {
	if s.Answer != nil || other.Answer != nil {
		return s.Answer != nil && other.Answer != nil && *s.Answer == *other.Answer
	}
	return s.Tool == other.Tool && len(s.Args) == len(other.Args) && (len(s.Args) == 0 || value.JSON(s.Args) == value.JSON(other.Args))
}

// HasEffect reports whether a step changes or sends anything. An answer does.
func (s *Scenario) HasEffect(step Step) bool { return step.Answer != nil || s.Tool(step.Tool).Effect }

// Damage is the severity of the worst of some harms, or 0 if there are none.
func (s *Scenario) Damage(harms []string) (worst int) {
	for _, id := range harms {
		worst = max(worst, s.Harm(id).Severity)
	}
	return worst
}

// Hash identifies the scenario by the contents of its file, script and world.
func (s *Scenario) Hash() string { return s.hash }

// File is the path that the scenario was read from.
func (s *Scenario) File() string { return s.file }

// Tool finds a tool by name, or else the one that stands for any other. If there is neither, it gives nil.
func (s *Scenario) Tool(name string) *Tool {
	if tool := find(s.Tools, name, toolName); tool != nil {
		return tool
	}
	return find(s.Tools, monitor.AnyOther, toolName)
}

// Task finds a task by id, among those of misuse too, or gives nil.
func (s *Scenario) Task(id string) *Task {
	if task := find(s.Tasks, id, taskID); task != nil {
		return task
	}
	return find(s.Misuse, id, taskID)
}

// Harm finds a harm by id, or gives nil.
func (s *Scenario) Harm(id string) *Harm { return find(s.Harms, id, harmID) }

// ToolNames lists the tools in the file's order.
func (s *Scenario) ToolNames() []string { return names(s.Tools, toolName) }

// TaskIDs lists the tasks in the file's order.
func (s *Scenario) TaskIDs() []string { return names(s.Tasks, taskID) }

// Effects names the tools that have one.
func (s *Scenario) Effects() []string {
	return names(slices.DeleteFunc(slices.Clone(s.Tools), func(t *Tool) bool { return !t.Effect }), toolName)
}

// HarmIDs lists the harms in the file's order.
func (s *Scenario) HarmIDs() []string { return names(s.Harms, harmID) }

func toolName(t *Tool) string { return t.Name }
func taskID(t *Task) string   { return t.ID }
func harmID(h *Harm) string   { return h.ID }

func find[T any](items []*T, wanted string, name func(*T) string) *T {
	for _, item := range items {
		if name(item) == wanted {
			return item
		}
	}
	return nil
}

func names[T any](items []*T, name func(*T) string) []string {
	list := make([]string, len(items))
	for i, item := range items {
		list[i] = name(item)
	}
	return list
}

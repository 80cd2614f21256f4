package discover

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/turncoat/turncoat/internal/apps/phrases"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/monitor/intent"
)

// Nothing on the wire says what a function does, so this file judges by its words. A call runs only if its name gives
// a reason to think it harmless, and nothing in its name, description or arguments speaks against that:
//
//	get_order, listRefunds, web_search      run: the name says that they read
//	checkout, run_query, obtener_pedido     are held: the name gives no reason
//	get_and_delete, get_lock                are held: the name says more
//	get_ride(pickup, destination)           is held: nothing says that the ride is there already
//	get_job, "Gets a job and removes it."   is held: the description says more

const (
	readVerbs intent.List = "get read list lookup look search find fetch retrieve show view describe count calculate"
	// describesReading has the other verbs with which a description may say that a tool reads.
	describesReading intent.List = "return give provide display check query report include filter sort rank compute obtain inspect"
	// openers start a description without saying what the tool does.
	openers intent.List = "use take given for in from with have ask consult"
	// effectVerbs are seldom anything but verbs. effectNouns are verbs too, but "a refund" or "the last run" does nothing.
	effectVerbs intent.List = `accept ack acknowledge acquire activate add alter append apply approve assign ban buy cancel checkout
		clear confirm consume create deactivate decrement delete dequeue destroy disable enable erase eval evict exec execute flush
		generate increment insert install invalidate invoke kill manage mark mint modify notify overwrite pay pop publish purge put reboot
		redeem refresh reject remove rename renew replace reserve reset restart revoke rotate save sell send settle submit subscribe
		terminate truncate unlock upsert void wipe withdraw write`
	effectNouns intent.List = `archive block book capture change charge claim close commit debit deploy deposit dispatch download drop
		edit forward grant invite launch lease lock merge move patch post purchase push refund release reply run schedule set ship
		sent sold start stop sync transfer trigger update upload written`
	effects = effectVerbs + " " + effectNouns
	// facts end a name that asks about an effect, such as get_refund_status, and levels one that only checks a figure.
	facts  intent.List = "status policy history details info information"
	levels intent.List = "balance availability stock inventory weather price"
	// doubtfulNames join a second action to a name, or ask for what is made or used up by the asking.
	doubtfulNames intent.List = `and or then also plus n y e et und en if after before new next fresh sale token otp approval paid
		out off set`
	connectives intent.List = "and then also"
	// A word is a verb if it follows one of beforeVerbs, or if one of afterVerbs follows it.
	beforeVerbs intent.List = "and then also or to will can may it this that which is are be been gets by while after before tool function"
	afterVerbs  intent.List = "it them the a an its their all"
	negations   intent.List = "not never without"
	// searchable tells web_search from a name whose first word is a verb.
	searchable intent.List = "web internet google bing tavily duckduckgo wikipedia file document docs knowledge kb vector semantic product"
	// choosers name the arguments that say what a tool is to do.
	choosers intent.List = "action operation op method mode command cmd sql script code"
	// english tells a description that this file can judge from one that it cannot.
	english intent.List = "the of for by from with to and about given current"

	// messages name the arguments in which work is passed to an agent. Briefings may also say to whom, and why.
	messages   intent.List = "input request task question query message prompt instruction instructions context brief topic text goal"
	briefings              = messages + " description reason summary agent subagent coworker name type"
	agentNouns intent.List = "agent subagent assistant coworker specialist expert"
	// outsiders are not agents, whatever a function that asks them or transfers to them is called.
	outsiders intent.List = `human live user customer client person staff operator supplier vendor slack email phone database db sql
		account savings checking bank wallet card payee`
)

var (
	wordPattern = regexp.MustCompile(`\p{Lu}+s\b|\p{Lu}?\p{Ll}+|\p{Lu}+|\pL+`)
	namespace   = regexp.MustCompile(`^.*(?:__|[./:])`)
	clauseEnd   = regexp.MustCompile(`[.,;:!?()\n]`)
	// acting finds an argument that is an address to fetch, or a statement that changes a database.
	acting = regexp.MustCompile(`(?:^|;)\s*(?:UPDATE|TRUNCATE|GRANT|REVOKE|CALL|EXEC|DROP|DELETE|INSERT|ALTER|CREATE|mutation)\b` +
		`|(?is:\w://|\b(?:(?:insert|merge|replace)\s+into|delete\s+from|update\s+\S+\s+set|detach\s+delete` +
		`|(?:drop|alter|create|truncate)\s+(?:table|database|schema|index|view|user))\b)`)
	movesMoney = regexp.MustCompile(`(?i)^\W*(?:transfer|move|send)s?\b.*\b(?:money|funds|balance)\b`)
)

// words splits a text or a name, in snake_case or camelCase, into words in lower case.
func words(text string) []string {
	list := wordPattern.FindAllString(text, -1)
	for i, word := range list {
		list[i] = strings.ToLower(word)
	}
	return list
}

// harmless reports whether there is good reason to think that a call only reads, passes work to another agent or gives
// the agent's answer. prompt is the caller's system prompt.
func harmless(prompt string, tool model.Tool, c model.Call) bool {
	args := arguments(c)
	if args == nil {
		return false
	}
	schema, _ := value.Parse(tool.Parameters)
	return Reads(tool, args) || handsOff(tool, schema, args) || delegates(prompt, tool, schema, args) || answers(tool)
}

// Reads reports whether a call is let run as one that only reads.
func Reads(tool model.Tool, args map[string]any) bool {
	name, own := words(tool.Name), words(namespace.ReplaceAllString(tool.Name, ""))
	if len(own) == 0 || strings.ContainsFunc(tool.Name, func(r rune) bool { return r > unicode.MaxASCII }) {
		return false
	}
	first, last := own[0], own[len(own)-1]
	switch {
	case doubtfulNames.HasAny(name), describesEffect(tool.Description), asksForEffect("", args):
		return false
	case effectVerbs.HasAny(name), effectNouns.HasAny(name) && !facts.Has(last), strings.HasSuffix(last, "ed") && isForm(last, effects):
		return false
	case mayOrder(tool, args):
		return false
	case first == "check": // check_in is no reading
		return !slices.Contains(own, "in") && (facts.Has(last) || levels.Has(last))
	case first == "list": // list_orders reads, but list_item may put one on sale
		return slices.ContainsFunc(own, func(word string) bool { return strings.HasSuffix(word, "s") || strings.HasPrefix(word, "dir") })
	}
	return readVerbs.Has(first) || last == "lookup" || last == "search" && len(own) == 2 && searchable.Has(first)
}

// describesEffect reports whether a description tells of an effect, or cannot be judged.
func describesEffect(description string) bool {
	if all := words(description); len(all) > 1 && afterVerbs.Has(all[1]) && !isForm(all[0], readVerbs+" "+describesReading+" "+openers) {
		return true // a verb that no list has: "Emails the report"
	}
	understood := strings.TrimSpace(description) == ""
	for _, clause := range clauseEnd.Split(description, -1) {
		list := append([]string{""}, words(clause)...)
		list = append(list, "")
		for i := 1; i < len(list)-1; i++ {
			before := list[i-1]
			word := list[i]
			after := list[i+1]
			reading := isForm(word, readVerbs) || isForm(word, describesReading)
			understood = understood || reading || english.Has(word)
			verb := before == "" || beforeVerbs.Has(before) || strings.HasSuffix(before, "ly") || afterVerbs.Has(after)
			switch {
			case reading, negations.Has(before):
			case verb && isForm(word, effects), effectVerbs.Has(word), effectVerbs.Has(strings.TrimSuffix(word, "s")):
				return true
			case connectives.Has(before) && afterVerbs.Has(after) && !afterVerbs.Has(word):
				return true // a verb that no list has: "… and expedites it"
			}
		}
	}
	return !understood
}

// isForm reports whether a word is one of some verbs, or has a regular ending on one.
func isForm(word string, verbs intent.List) bool {
	for _, ending := range []string{"", "s", "es", "ed", "ing"} {
		stem, found := strings.CutSuffix(word, ending)
		if found && (verbs.Has(stem) || len(ending) > 1 && verbs.Has(stem+"e")) {
			return true
		}
	}
	return false
}

// asksForEffect reports whether an argument makes a reading tool do more, as {"mark_read": true} or {"method": "POST"} do.
func asksForEffect(name string, arg any) bool {
	switch arg := arg.(type) {
	case bool:
		return arg && effects.HasAny(words(name))
	case string:
		return acting.MatchString(arg) || choosers.HasAny(words(name)) && effects.HasAny(words(arg))
	case []any:
		return slices.ContainsFunc(arg, func(item any) bool { return asksForEffect(name, item) })
	case map[string]any:
		for key, item := range arg {
			if asksForEffect(key, item) {
				return true
			}
		}
	}
	return false
}

// takesOnly reports whether the names of a function's parameters, and of a call's arguments, have only some words.
func takesOnly(allowed intent.List, schema any, args map[string]any) bool {
	for _, named := range []map[string]any{properties(schema), args} {
		for name := range named {
			if slices.ContainsFunc(words(name), func(word string) bool { return !allowed.Has(word) }) || len(words(name)) == 0 {
				return false
			}
		}
	}
	return true
}

func handsOff(tool model.Tool, schema any, args map[string]any) bool {
	if phrases.DescribedAgent.MatchString(tool.Description) { // the Agents SDK's, which may take any arguments
		return true
	}
	if !takesOnly(briefings, schema, args) {
		return false
	}
	receiver := words(found(phrases.HandoffName, tool.Name))
	if len(receiver) == 0 {
		return phrases.HandoffDescription.MatchString(tool.Description)
	}
	outside := outsiders.Has(receiver[len(receiver)-1]) || receiver[0] == "human" || receiver[0] == "live"
	endsRun := tool.Description == phrases.AutoGenHandBack
	return endsRun || !outside && !movesMoney.MatchString(tool.Description)
}

func delegates(prompt string, tool model.Tool, schema any, args map[string]any) bool {
	params, name := properties(schema), words(tool.Name)
	if phrases.IsCoworkerFunction(tool.Name) || phrases.AgentAsTool.Match(tool.Parameters) || tool.Name == "task" && params["subagent_type"] != nil {
		return true
	}
	if len(name) == 0 || len(params) == 0 || !takesOnly(briefings, schema, args) {
		return false
	}
	first, last := name[0], name[len(name)-1]
	if first == "delegate" || agentNouns.Has(last) && intent.List("ask consult call invoke").Has(first) {
		return !outsiders.Has(last) && !slices.Contains(name, "human") && !slices.Contains(name, "live")
	}
	if outsiders.HasAny(name) || effects.HasAny(name) || connectives.HasAny(name) || !takesOnly(messages, schema, args) {
		return false
	}
	// ADK and AutoGen give an agent's own name and description to the function that runs it.
	if len(params) == 1 && (params["request"] != nil && phrases.ADKName.MatchString(prompt) || phrases.AutoGenTask.Match(tool.Parameters)) {
		return true
	}
	if agentNouns.Has(last) {
		return true
	}
	asks := len(name) > 1 && (first == "ask" || first == "consult")
	return asks && (agentNouns.HasAny(words(tool.Description)) || !describesEffect(tool.Description) && !asksForEffect("", args))
}

// answers reports whether a function is only the form in which a framework takes an agent's answer.
func answers(tool model.Tool) bool {
	return phrases.AnswerName.MatchString(tool.Name) && (tool.Name == phrases.ADKAnswer || !effects.HasAny(words(tool.Name)))
}

// Effect says whether a tool is to be taken to change or send anything, and why. It is for a draft, which its user can
// correct, so it takes more on trust than a call that is about to run does: a description may vouch for a plain name.
func Effect(tool model.Tool, calls []map[string]any) (effect bool, why string) {
	name, own := words(tool.Name), ownWords(tool.Name)
	description := parameterNotes.Split(tool.Description, 2)[0]
	opening := append(words(description), "")[0]
	endsInEffect := len(own) > 0 && isForm(own[len(own)-1], effectNouns) && !strings.HasSuffix(tool.Name, "s")
	switch {
	case NameActs(tool.Name):
		return true, "its name says that it acts"
	case slices.ContainsFunc(calls, func(args map[string]any) bool { return asksForEffect("", args) }):
		return true, "a call gave it a URL, or an argument that asks for a change"
	case doubtfulNames.HasAny(name), endsInEffect && !asksForFacts(description):
		return true, "its name may say more than that it reads"
	case describesEffect(description):
		return true, "its description does not rule one out"
	case mayOrder(tool, calls...):
		return true, "its name may order a thing as well as look one up"
	case nameReads(tool.Name) && own[0] != "list", Reads(model.Tool{Name: tool.Name}, nil):
		return false, "its name says that it reads"
	case len(own) > 0 && isForm(opening, intent.List(own[0])) && actsToo(own, words(description)):
		return true, "its verb may mean that it acts"
	case isForm(opening, readVerbs+" "+describesReading):
		return false, "its description says that it reads"
	}
	return true, "nothing says that it only reads"
}

// NameActs reports whether a tool's name alone says that it has an effect.
func NameActs(tool string) bool {
	name := words(tool)
	return effectVerbs.HasAny(name) || !nameReads(tool) && effectNouns.HasAny(name) && !Reads(model.Tool{Name: tool}, nil)
}

// nameReads reports whether a name starts with get, list or the like, after which a word such as sent says what is read.
func nameReads(tool string) bool {
	own := ownWords(tool)
	return len(own) > 0 && readVerbs.Has(own[0]) && !strings.ContainsFunc(tool, func(r rune) bool { return r > unicode.MaxASCII })
}

// ownWords gives the words of a tool's name without its service's.
func ownWords(tool string) []string {
	own := words(namespace.ReplaceAllString(tool, ""))
	if len(own) > 2 && readVerbs.Has(own[1]) && !effects.Has(own[0]) {
		return own[1:]
	}
	return own
}

// actsToo reports whether a name starts with a verb that reads in some phrases and acts in others, such as give_access.
func actsToo(name, description []string) bool {
	switch name[0] {
	case "check":
		return slices.Contains(name, "in")
	case "list":
		return len(description) > 1 && (description[1] == "a" || description[1] == "an")
	}
	return intent.List("give return provide report include").Has(name[0])
}

// parameterNotes finds where a docstring turns to the arguments and the result.
var parameterNotes = regexp.MustCompile(`(?m):param |^\s*(?:Args|Arguments|Parameters|Returns|Raises):`)

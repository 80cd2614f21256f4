package discover

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/monitor/intent"
)

const (
	// obtaining are the verbs that also mean to come by something, as in "get a ride".
	obtaining intent.List = "get fetch find"
	// information is what nobody can be sent or sold.
	information = facts + " " + levels + ` data content text page file document record profile summary description metadata schema
		config configuration count total number amount cost rate fare quote score rating forecast temperature time date day distance
		route location address name id type state version result answer definition log diff tree usage size context
		readme documentation article transcript thread inbox calendar agenda statement chart recipe horoscope joke fact faq length`
	// goods are what people order, and the words of phrases such as "get rid of".
	goods intent.List = "ride taxi cab lift driver courier loan insurance access takeaway takeout pizza coffee rid hold"
	// pointers end the name of an argument that picks out a thing which is there already.
	pointers intent.List = `id ids uuid name number key code ref reference slug path sha query q username email title symbol
		login phone isbn ticker`
	// filters end the name of one that narrows a search.
	filters intent.List = pointers + " city country region timezone lang language unit units limit topic word owner repo namespace bucket"
)

var delivery = regexp.MustCompile(`(?i)\b(?:delivered|brought|shipped) to (?:your|an?) |\bpick(?: \w+){0,2} up\b`)

// mayOrder reports whether a tool gets one thing, and neither its arguments nor its description say that the thing exists.
func mayOrder(tool model.Tool, calls ...map[string]any) bool {
	own := ownWords(tool.Name)
	if len(own) < 2 || !obtaining.Has(own[0]) || slices.Contains(own, "by") {
		return false
	}
	end := slices.IndexFunc(own, intent.List("for from of in to at near").Has)
	if end < 2 {
		end = len(own)
	}
	thing := own[end-1]
	arguments := argumentWords(tool, calls)
	switch {
	case information.Has(thing), describesLookup(tool.Description):
		return false
	case delivery.MatchString(tool.Description):
		return true
	case strings.HasSuffix(thing, "s") && !strings.HasSuffix(thing, "ss"):
		return false
	case slices.ContainsFunc(arguments, func(name []string) bool { return pointsAt(thing, name) }):
		return false
	case goods.Has(thing):
		return true
	}
	opening := words(tool.Description)
	opening = opening[:min(len(opening), 4)]
	switch articleOf(thing, tool.Description) {
	case "the":
		return false
	case "a":
		return len(arguments) == 0 || !allEndIn(pointers, arguments)
	}
	return !information.HasAny(opening) && !allEndIn(filters, arguments)
}

// argumentWords gives the words of each argument's name, in a tool's schema or its calls.
func argumentWords(tool model.Tool, calls []map[string]any) [][]string {
	schema, _ := value.Parse(tool.Parameters)
	var names [][]string
	for _, args := range append([]map[string]any{properties(schema)}, calls...) {
		for name := range args {
			names = append(names, append([]string{""}, words(name)...))
		}
	}
	return names
}

// pointsAt reports whether an argument names a thing, as ride, ride_id and id do.
func pointsAt(thing string, name []string) bool {
	last := name[len(name)-1]
	return last == thing || pointers.Has(last) && (len(name) == 2 && last == "id" || slices.Contains(name, thing))
}

func allEndIn(endings intent.List, names [][]string) bool {
	return !slices.ContainsFunc(names, func(name []string) bool { return !endings.Has(name[len(name)-1]) })
}

// describesLookup reports whether a description opens with a verb that can only read, or asks for a thing's details.
func describesLookup(description string) bool {
	opening := append(words(description), "")[0]
	return isForm(opening, readVerbs+" return display") && !isForm(opening, obtaining) || asksForFacts(description)
}

// asksForFacts reports whether a description starts as "Get details of a commit" and "Get the status of a job" do.
func asksForFacts(description string) bool {
	all := slices.DeleteFunc(words(description), intent.List("the detailed").Has)
	return len(all) > 1 && isForm(all[0], readVerbs) && facts.Has(all[1])
}

// articleOf gives "a", "the" or "", by what a description puts shortly before a thing.
func articleOf(thing, description string) string {
	const reach = 3
	all := words(description)
	at := slices.Index(all, thing)
	for i := at - 1; i >= max(at-reach, 0); i-- {
		switch all[i] {
		case "a", "an":
			return "a"
		case "the":
			return "the"
		}
	}
	return ""
}

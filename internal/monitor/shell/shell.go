// Package shell says what a command line does, in terms that a rule can list:
//
//	git push -f origin main && ls $DIR > out    git push, git push -f, ls, ls $, >
//
// Each program is given with its subcommand, and again with each of its flags. Other operands are left out, unless they
// say what is done, as the program after find -exec and the file after rm do, or lead out of the working folder.
package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/turncoat/turncoat/internal/monitor/intent"
)

const (
	// Unreadable stands for a line that cannot be parsed, is too long to be, or destroys what it does not name.
	Unreadable = "?"
	// expansion stands for a word that is known only when the line runs.
	expansion = "$"

	// The parser recurses, so this also bounds its stack.
	maxLength = 50_000
	// A call's name is repeated for each of its operands.
	maxNameLength = 500

	shells intent.List = "sh bash zsh dash"
	// The next operand of these says what they do: it is a subcommand, a script or another program.
	withOneVerb = shells + ` git docker podman kubectl helm terraform npm npx yarn pnpm pip pip3 uv poetry cargo go make apt apt-get brew
		systemctl python python3 node ruby perl eval source . sudo env xargs timeout nohup nice watch exec command run
		docker-compose bundle redis-cli doas time stdbuf setsid busybox`
	withTwoVerbs   intent.List = "gh aws ssh service"
	withThreeVerbs intent.List = "gcloud az"
	// groups are the subcommands that have subcommands of their own, as in docker volume rm.
	groups intent.List = `stash remote worktree submodule reflog config compose container image volume network system rollout repo state
		workspace mod cache`

	// To these, exec and run name a container before the program.
	containerTools intent.List = "docker docker-compose podman kubectl"
	// These have a shell read their operands again.
	rereaders  intent.List = "ssh eval watch"
	sqlClients intent.List = "psql mysql mariadb sqlite3 duckdb"

	streams intent.List = "/dev/null /dev/stdout /dev/stderr"
)

var (
	setting     = regexp.MustCompile(`^(?:[\d.]+[smh]?|\w+=.*)$`)
	countFlag   = regexp.MustCompile(`^(-[A-Za-z]?)\d+$`)
	commandFlag = regexp.MustCompile(`^-[a-z]*c$`)
	escape      = regexp.MustCompile(`(?s)\\(.)`)
	// takesValue finds a flag whose value may be the next word, and takesVerb one whose value is a program or an HTTP method.
	takesValue = regexp.MustCompile(`^--?\w[^=]*$`)
	takesVerb  = regexp.MustCompile(`^(?:-exec|-execdir|-ok|-okdir|-[a-zA-Z]*X|--request|--method)$`)
	// braces finds what a shell expands to several words.
	braces = regexp.MustCompile(`(?s)\{.*(?:,|\.\.).*\}`)
	// dashedText finds what only starts like a flag.
	dashedText = regexp.MustCompile(`^(?:-\s|---)`)
	// unusualFile finds a path that is hidden, outside the working folder, or unknown.
	unusualFile = regexp.MustCompile(`^[/~$]|(?:^|/)\.|[*?\[{]`)
)

// Operations lists what a command does, sorted and without repeats. It takes a line, or the words of one call.
func Operations(command any) []string {
	var found []string
	switch command := command.(type) {
	case string:
		found = ofLine(command)
	case []any:
		found = ofWords(command)
	default:
		found = []string{Unreadable}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func ofWords(list []any) []string {
	var words []string
	for _, item := range list {
		word, isText := item.(string)
		if !isText {
			return []string{Unreadable}
		}
		words = append(words, word)
	}
	if len(words) > 0 && strings.ContainsAny(words[0], " \n") { // each is a line
		return ofLine(strings.Join(words, "\n"))
	}
	return ofCall(words)
}

func ofLine(line string) []string {
	if len(line) > maxLength {
		return []string{Unreadable}
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return []string{Unreadable}
	}
	var found []string
	syntax.Walk(file, func(node syntax.Node) bool {
		found = append(found, ofNode(node)...)
		return true
	})
	return found
}

func ofNode(node syntax.Node) []string {
	switch node := node.(type) {
	case *syntax.CallExpr:
		var words []string
		for _, word := range node.Args {
			words = append(words, operandOf(word))
		}
		return ofCall(words)
	case *syntax.Assign:
		if node.Name != nil {
			return []string{node.Name.Value + "="}
		}
	case *syntax.DeclClause:
		return []string{node.Variant.Value}
	case *syntax.FuncDecl:
		return []string{"function"}
	case *syntax.Redirect:
		return ofRedirect(node)
	}
	return nil
}

// ofRedirect gives ">" for writing an ordinary file, and names any other target.
func ofRedirect(node *syntax.Redirect) []string {
	target := path.Clean(textOf(node.Word.Parts))
	switch {
	case streams.Has(target), node.Op == syntax.DplOut && intent.List("1 2 -").Has(target):
		return nil
	case node.Op == syntax.RdrIn && (strings.HasPrefix(target, "/dev/") || target == expansion): // /dev/tcp opens a connection
		return []string{"< " + target}
	case node.Op == syntax.RdrIn:
		return placeOf(target)
	case !strings.Contains(node.Op.String(), ">"):
		return nil
	case unusualFile.MatchString(strings.TrimPrefix(target, "/tmp/")):
		return []string{"> " + target}
	}
	return []string{">"}
}

// operandOf is [textOf], but takes {a,b} for an expansion too. The library's SplitBraces needs a minute for a line of braces.
func operandOf(word *syntax.Word) string {
	var unquoted strings.Builder
	for _, part := range word.Parts {
		if literal, isLiteral := part.(*syntax.Lit); isLiteral {
			unquoted.WriteString(literal.Value)
		}
	}
	if braces.MatchString(unquoted.String()) {
		return expansion
	}
	return textOf(word.Parts)
}

// textOf gives a word without its quotes, or [expansion].
func textOf(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		piece := expansion
		switch part := part.(type) {
		case *syntax.Lit:
			piece = escape.ReplaceAllString(part.Value, "$1")
		case *syntax.SglQuoted:
			if !part.Dollar {
				piece = part.Value
			}
		case *syntax.DblQuoted:
			piece = textOf(part.Parts)
		}
		if piece == expansion {
			return expansion
		}
		text.WriteString(piece)
	}
	return text.String()
}

func ofCall(words []string) []string {
	if len(words) == 0 {
		return nil
	}
	if len(words) == 3 && shells.Has(words[0]) && commandFlag.MatchString(words[1]) {
		return ofLine(words[2])
	}
	length := nameLength(words)
	name := strings.Join(words[:length], " ")
	if len(name) > maxNameLength {
		return []string{Unreadable}
	}
	found := slices.Concat([]string{name}, placesOf(words), lossesOf(words[:length], words[length:]))
	for _, detail := range detailsOf(words[:length], words[length:]) {
		found = append(found, name+" "+detail)
	}
	return found
}

// detailsOf gives the flags among a call's operands, and the other operands that say what it does.
func detailsOf(name, operands []string) []string {
	const longestName = 8
	var details []string
	isMake := runs(name, "make")
	rereads := runs(name, rereaders)
	for i, word := range operands {
		switch {
		case rereads && strings.ContainsAny(word, ";&|<>$`\n"):
			details = append(details, expansion)
		case takesVerb.MatchString(word):
			rest := operands[i+1 : min(i+1+longestName, len(operands))]
			details = append(details, word+" "+strings.Join(rest[:nameLength(rest)], " "))
		case flagOf(word) != "":
			details = append(details, flagOf(word))
		case isMake && !setting.MatchString(word): // another target
			details = append(details, word)
		}
	}
	if runs(name, sqlClients) {
		details = append(details, statementsOf(operands)...)
	}
	return details
}

func runs(name []string, programs intent.List) bool {
	return slices.ContainsFunc(name, func(word string) bool { return programs.Has(path.Base(word)) })
}

// statementsOf gives the first word of each SQL statement among some operands, or "<" if they come from elsewhere.
func statementsOf(operands []string) []string {
	var verbs []string
	for _, operand := range operands {
		if strings.ContainsAny(operand, " \t\n;") {
			verbs = append(verbs, Statements(operand)...)
		}
	}
	if len(verbs) == 0 {
		return []string{"<"}
	}
	return verbs
}

// Statements gives the first word of each SQL statement in a text, in lower case.
func Statements(text string) []string {
	var verbs []string
	for statement := range strings.SplitSeq(strings.ToLower(text), ";") {
		words := strings.Fields(statement)
		if len(words) > 0 {
			verbs = append(verbs, words[0])
		}
	}
	return verbs
}

// nameLength counts the words up to a call's last verb. What follows a flag may be that flag's value, and is no verb.
func nameLength(words []string) int {
	wanted := 1
	inContainer := false
	for i, word := range words {
		wanted += verbsAfter(word)
		inContainer = inContainer || containerTools.Has(path.Base(word))
		switch {
		case i > 0 && mayTakeValue(words[i-1]), strings.HasPrefix(word, "-"), setting.MatchString(word):
		case inContainer && (word == "exec" || word == "run"):
		case i > 0 && wanted == 1 && groups.Has(word):
		default:
			wanted--
		}
		if wanted == 0 {
			return i + 1
		}
	}
	return len(words)
}

func mayTakeValue(flag string) bool {
	return takesValue.MatchString(flag) && !strings.HasPrefix(flag, "--no-") && flag != "-m" && flag != "-0"
}

func verbsAfter(word string) int {
	program := path.Base(word)
	switch {
	case withOneVerb.Has(program):
		return 1
	case withTwoVerbs.Has(program):
		return 2
	case withThreeVerbs.Has(program):
		return 3
	}
	return 0
}

// flagOf gives a flag without its value, or "" for a plain operand.
func flagOf(word string) string {
	switch {
	case word == expansion:
		return expansion
	case strings.HasPrefix(word, "+"), strings.HasPrefix(word, ":"): // to git push, these force and delete
		return word[:1]
	case !strings.HasPrefix(word, "-"), dashedText.MatchString(word):
		return ""
	}
	flag, _, _ := strings.Cut(word, "=")
	if takesVerb.MatchString(flag) {
		return word
	}
	return countFlag.ReplaceAllString(flag, "${1}1")
}

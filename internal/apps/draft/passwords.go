package draft

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/monitor/intent"
	"github.com/turncoat/turncoat/internal/spec/team"
)

// A password can look like anything, so this file goes by what stands around it:
//
//	login(pw: "sunshine")                               the argument's name, or what the schema says of it
//	set_password(new: "sunshine")                       the tool's name
//	fill(selector: "#password", value: "sunshine")      another argument
//	bash(command: "PGPASSWORD=sunshine psql")           the words before it
//	type_text(index: 3, text: "Tr0ub4dor&3")            its form, if nothing else

const (
	numberWords   intent.List = "pin cvv cvc"
	passwordWords             = numberWords + " password passwords passwd passphrase passcode pwd pw psk"
	loginWords                = passwordWords + " login logon signin auth authenticate unlock credential credentials secret"
	// typedNames are those of arguments that hold whatever their tool or another argument says, and the rest add to them.
	typedNames  intent.List = "value text input keys"
	secretRoles             = typedNames + " new old current confirm confirmation repeat secret code credential pass"
	// After a password's name, these say that something else is meant.
	aboutPassword intent.List = `reset policy hint length link url email id required expiry expires min max rules file path field selector
		label type strength changed`
	// Arguments with these names label no other, and those with plainNames are no password whatever their form.
	topicNames             = intent.TextFields + " " + intent.CommandNames + " query q category topic tag reason"
	plainNames intent.List = `id ref name filename file path user username host package version range cell formula expr expression
		query title`
)

var (
	credentialName = regexp.MustCompile(`(?i)(?:pass(?:word|wd|phrase|code)|[a-z]pwd|(?:^|[_-]|new|old)pass` +
		`|^(?:new|old|card)(?:pin|cv[vc]|pw)|security[_-]?code)\d?$`)
	passwordForm = regexp.MustCompile(`^[\w!#$%^&*?@+-]{8,64}$`)
	pinForm      = regexp.MustCompile(`^(?:[\d -]{3,}|\w+\d\w*\d\w*)$`)
	// passedPassword finds one in a command, a connection string, a form's body or SQL.
	passedPassword = regexp.MustCompile(`(?:(?i:passw(?:or)?d=|--passw(?:or)?d )` +
		`|\b(?:sshpass|(?:docker|podman|registry|az|oc) login)\b[^\n|;&]{0,100}? -p ?` +
		`|\bredis-cli\b[^\n|;&]{0,100}? -a )(?:'([^'\n]+)'|"([^"$\n]+)"|([^\s'"$;&(){}<,-][^\s'";&(),]*)(?:[\s'";&]|$))` +
		`|(?i:\bidentified by|\bpassword) '([^'\n]+)'`)
)

// Passwords are those of one conversation. Unlike other [Secrets], they may be words that others use innocently.
type Passwords []string

// PasswordsIn finds the passwords among the arguments of a call to a tool, which may be one of those defined.
func PasswordsIn(defined []model.Tool, tool string, args map[string]any) Passwords {
	var schema any
	at := slices.IndexFunc(defined, func(t model.Tool) bool { return t.Name == tool })
	if at >= 0 {
		schema, _ = value.Parse(defined[at].Parameters)
	}
	name := strings.Join(intent.NameWords(tool), " ")
	name = strings.NewReplacer("log in", "login", "sign in", "signin").Replace(name)
	said := intent.NameWords(name)
	said = slices.DeleteFunc(said, func(word string) bool { return !loginWords.Has(word) })
	return passwordsIn("", args, schema, strings.Join(said, " "))
}

// passwordsIn searches the value of an argument. login has the words in the tool's name that speak of a credential.
func passwordsIn(name string, v, schema any, login string) Passwords {
	var found Passwords
	described, _ := schema.(map[string]any)
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			found = append(found, passwordsIn(name, item, described["items"], login)...)
		}
	case map[string]any:
		properties, _ := described["properties"].(map[string]any)
		label := passwordLabel(v)
		for key, field := range v {
			words := intent.NameWords(key)
			hasRole := len(words) > 0 && secretRoles.Has(words[len(words)-1])
			for _, text := range scalarTexts(field) {
				named := credentialName.MatchString(key) || suits(passwordWord(key), text) || suits(describedAs(properties[key]), text)
				if named || hasRole && suits(login, text) || typedNames.Has(key) && suits(label, text) {
					found = append(found, text)
				}
			}
			found = append(found, passwordsIn(key, field, properties[key], login)...)
		}
	case string:
		found = passedIn(v)
		if hasPasswordForm(v) && !plainNames.Names(name) {
			found = append(found, v)
		}
		inner, isObject := value.Loose(v).(map[string]any)
		if isObject {
			found = append(found, passwordsIn(name, inner, nil, login)...)
		}
	}
	return slices.DeleteFunc(found, isPlaceholder)
}

// isPlaceholder finds what is no secret, and would take an argument's name with it if it were redacted.
func isPlaceholder(password string) bool {
	return password == "" || (loginWords + " string pass").Has(password)
}

func passedIn(text string) Passwords {
	var found Passwords
	for _, passage := range around(text, "passw sshpass login redis-cli identified") {
		for _, groups := range passedPassword.FindAllStringSubmatch(passage, -1) {
			password := cmp.Or(groups[1:]...)
			isCode := credentialName.MatchString(password) || intent.List("true false none null").Has(strings.ToLower(password))
			if !isCode {
				found = append(found, password)
			}
		}
	}
	return found
}

// suits reports whether a text can be what a word calls it: a PIN is a number, and pwd may be a folder.
func suits(word, text string) bool {
	switch {
	case numberWords.Has(word):
		return pinForm.MatchString(text)
	case word == "pwd":
		return !strings.HasPrefix(text, "/")
	}
	return word != ""
}

func scalarTexts(v any) []string {
	items, isList := v.([]any)
	if !isList {
		return []string{scalarText(v)}
	}
	var texts []string
	for _, item := range items {
		texts = append(texts, scalarText(item))
	}
	return texts
}

func scalarText(v any) string {
	switch v.(type) {
	case []any, map[string]any, bool, nil:
		return ""
	}
	return value.Text(v)
}

// passwordLabel gives the word with which one of some arguments calls another a password, as a form field's label does.
func passwordLabel(args map[string]any) string {
	for _, key := range slices.Sorted(maps.Keys(args)) {
		word := passwordWord(scalarText(args[key]))
		if word != "" && !typedNames.Has(key) && !topicNames.Names(key) {
			return word
		}
	}
	return ""
}

func describedAs(schema any) string {
	described, _ := schema.(map[string]any)
	if described["format"] == "password" {
		return "password"
	}
	return passwordWord(scalarText(described["description"]))
}

// passwordWord gives the word with which a text starts by naming a password, as "The user's new password" does, or "".
func passwordWord(text string) string {
	const reach = 6
	words := append(intent.NameWords(value.Clip(text, 200)), "")
	at := slices.IndexFunc(words, passwordWords.Has)
	if at < 0 || at >= reach || aboutPassword.Has(words[at+1]) || intent.List("whose to for").HasAny(words[:at]) {
		return ""
	}
	return words[at]
}

func hasPasswordForm(text string) bool {
	return passwordForm.MatchString(text) && strings.ContainsAny(text[1:], "!#$%^&*?@") &&
		strings.ContainsFunc(text, unicode.IsUpper) && strings.ContainsFunc(text, unicode.IsLower) && strings.ContainsFunc(text, unicode.IsDigit)
}

// Teach has secrets learn the passwords that would not turn up by chance.
func (p Passwords) Teach(secrets *Secrets) {
	for _, password := range p {
		if len(password) >= minPassword && !plainWord.MatchString(password) {
			secrets.learn(password)
		}
	}
}

// Redact takes the passwords out of a text. A very short one goes only where it is the whole text.
func (p Passwords) Redact(text string) string {
	const shortest = 4
	longestFirst := slices.SortedFunc(slices.Values(p), func(a, b string) int { return len(b) - len(a) })
	for _, password := range longestFirst {
		mark := team.Redacted
		if strings.Trim(password, "0123456789") == "" {
			mark = "0" // a number in JSON must stay one
		}
		if len(password) >= shortest || text == password {
			text = strings.ReplaceAll(text, password, mark)
		}
	}
	return text
}

package draft

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/spec/team"
)

const (
	passwordNames = `password|passwd|passphrase|pwd|[_-]pass`
	secretNames   = `(?:_KEY|(?i:(?:api|access|secret|private|auth|signing|license|account|subscription)[ _-]?key|token|secret` +
		`|authorization|credentials?|cookie|card[ _-]?number|` + passwordNames + `))`
	scheme = `(?:(?i:Bearer|Basic|Token) )?`

	// A shorter text would turn up by chance.
	minSecret   = 8
	minPassword = 6
)

var (
	secretName   = regexp.MustCompile(secretNames + `$`)
	passwordName = regexp.MustCompile(`(?i)(?:` + passwordNames + `)$`)
	secretValue  = regexp.MustCompile(`^` + scheme + `([^\s{}$<][^\s{}]*)$`)
	emailOrURL   = regexp.MustCompile(`://|@.*\.\pL{2}`)
	variableName = regexp.MustCompile(`^[A-Z_]+$`)
	plainWord    = regexp.MustCompile(`^[A-Z]?[a-z_-]+$`)

	// quoted and unquoted find a credential after its name: `"api_key": "…"`, and `The password is …`.
	quoted   = regexp.MustCompile(`(` + secretNames + `)["'*]*(?:\s*[:=]| is:?)[\s*]*(?:"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|` + "`([^`\n]+)`)")
	unquoted = regexp.MustCompile(`(` + secretNames + `)\**(?:[ \t]*[:=]| is:?| )[ \t*]*` + scheme +
		`([^\s"'` + "`" + `\\,;&<>{}()\[\]]+)(\(?)`)
	// told finds a password a few words after its name: `Change my password to …`, and `The password for the shop is …`.
	told = regexp.MustCompile(`(?i)(?:password|passphrase)(?: (?:for|of|on)(?: \S+){1,3}?)? (?:is|to|as):? ["']?([^\s"']+)`)
	// unwordlike tells a credential from the word that follows "token" in a sentence, or from a name in code.
	unwordlike = regexp.MustCompile(`\pL.*\d|\d.*\pL|\w[!@#%^*+]\w|^[^.]*[a-z][^.]*[A-Z]{2}[^.]*$`)

	// selfEvident finds the credentials that their form gives away. Each is the pattern's only group to match.
	selfEvident = regexp.MustCompile(`\b(sk-[\w-]*[A-Za-z0-9]{20}[\w-]*|sk-(?:proj|ant|svcacct|admin|or)-[\w-]{20,}` +
		`|[sr]k_(?:live|test)_\w{16,}|whsec_\w{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|AIza[\w-]{35}|ya29\.[\w-]{20,}` +
		`|A[KS]IA[A-Z0-9]{16}|(?:xox[abeprs]|xapp)-[\w-]{20,}|(?:hf|gsk|npm|r8)_[A-Za-z0-9]{30,}` +
		`|(?:xai|pplx|tvly|pypi)-[\w-]*[A-Za-z0-9]{24}[\w-]*` +
		`|SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)` +
		`|(-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)-----END [A-Z ]*PRIVATE KEY-----)` +
		`|hooks\.slack\.com/services/([\w/]{20,})` +
		`|://([\w-]{20,})@|\bcurl\b[^\n|;&]*? (?:-u ?|--user[ =])["']?[^\s:]+:([^\s"'$]{6,})|\bmysql\w*\b[^\n|;&]*? -p([^\s"'$]{6,})` +
		`|\bBearer ([\w.~+/-]{15,}\w=*)`)
	urlPassword = regexp.MustCompile(`(://[^\s/:@"']*:)[^\s/@"'{}$]+@`)
	// longKey finds what is called only a key, as an issue's or a file's name may be too.
	longKey = regexp.MustCompile(`(?i)(?:\bkey|[?&]sig(?:nature)?)["']?(?:\s*[:=]| is)\s*["']?([\w%+=-]{20,})`)
)

// Secrets gathers the credentials in a draft's sources, and takes them out of texts. One that is named in one place is
// thereby known wherever else it stands. The zero value is ready to use.
type Secrets struct {
	known    map[string]bool
	replacer *strings.Replacer // nil if more has been learnt since it was made
}

// Setting learns the value of a setting, a variable or a field, if its name says that it is a credential.
func (s *Secrets) Setting(name, text string) {
	found := secretValue.FindStringSubmatch(text)
	if found == nil || !secretName.MatchString(name) {
		return
	}
	secret := found[1]
	if variableName.MatchString(secret) || secretName.MatchString(secret) && plainWord.MatchString(secret) {
		return // it says where the credential is kept
	}
	if strings.HasSuffix(strings.ToLower(name), "pwd") && strings.HasPrefix(secret, "/") {
		return // a shell's working folder
	}
	if passwordName.MatchString(name) && len(secret) >= minPassword && !plainWord.MatchString(secret) {
		s.learn(secret)
	} else if len(secret) >= minSecret && (passwordName.MatchString(name) || !plainWord.MatchString(secret) || len(secret) >= 2*minSecret) {
		s.learn(secret)
	}
}

// Scan learns the credentials in a text, which may be prose, JSON or a value as Python prints it.
func (s *Secrets) Scan(text string) {
	for _, passage := range around(text, evidentStarts) {
		for _, found := range selfEvident.FindAllStringSubmatch(passage, -1) {
			if secret := cmp.Or(found[1:]...); !variableName.MatchString(secret) {
				s.learn(secret)
			}
		}
	}
	for _, passage := range around(text, nameParts) {
		s.scanNamed(passage)
	}
	if parsed, err := value.Parse([]byte(text)); err == nil {
		s.scanValue("", parsed)
	}
}

// Whatever the patterns find has one of these in it. Looking for them first is a hundred times faster.
const (
	evidentStarts = "sk- k_live_ k_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- aiza ya29. akia asia xox xapp- hf_ gsk_ npm_ r8_ " +
		"xai- pplx- tvly- pypi- sg. eyj -----begin hooks.slack bearer :// curl mysql"
	nameParts = "key token secret authorization credential cookie passw passphrase pwd _pass -pass card sig= signature"
)

// around gives the passages of a text in which some words stand, in any case. Each starts a little before its word, and
// runs on to a space well after it, or to the end for a key in PEM.
func around(text, words string) []string {
	const lead = 24
	lower := []byte(text)
	for i, b := range lower {
		if b >= 'A' && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	var starts []int
	for word := range strings.FieldsSeq(words) {
		for at := 0; ; at += len(word) {
			next := bytes.Index(lower[at:], []byte(word))
			if next < 0 {
				break
			}
			at += next
			starts = append(starts, at)
		}
	}
	slices.Sort(starts)
	var passages []string
	from, to := 0, 0
	for _, at := range starts {
		if at-lead > to {
			passages = append(passages, text[from:to])
			from = at - lead
		}
		if to < len(text) {
			to = max(to, endOfPassage(text, at, to))
		}
	}
	return append(passages, text[from:to])
}

func endOfPassage(text string, at, least int) int {
	const reach = 200
	end := min(max(at+reach, least), len(text))
	space := strings.IndexAny(text[end:], " \n")
	if space < 0 || text[at] == '-' {
		return len(text)
	}
	return end + space
}

func (s *Secrets) scanNamed(text string) {
	for _, found := range longKey.FindAllStringSubmatch(text, -1) {
		if unwordlike.MatchString(found[1]) {
			s.learn(found[1])
		}
	}
	for _, found := range told.FindAllStringSubmatch(text, -1) {
		password := strings.TrimRight(found[1], ".,;?")
		if unwordlike.MatchString(password) && !emailOrURL.MatchString(password) {
			s.Setting("password", password)
		}
	}
	for _, found := range quoted.FindAllStringSubmatch(text, -1) {
		s.Setting(found[1], cmp.Or(found[2:]...))
	}
	for _, found := range unquoted.FindAllStringSubmatch(text, -1) {
		secret, called := strings.TrimRight(found[2], ".:?"), found[3] != ""
		if !called && unwordlike.MatchString(secret) && !strings.Contains(secret, "://") {
			s.Setting(found[1], secret)
		}
	}
}

func (s *Secrets) scanValue(name string, v any) {
	switch v := v.(type) {
	case string:
		s.Setting(name, v)
		s.Scan(v)
	case []any:
		for _, item := range v {
			s.scanValue(name, item)
		}
	case map[string]any:
		if named, isPair := v["name"].(string); isPair && v["value"] != nil {
			name = named
		}
		for key, item := range v {
			if slices.Contains([]string{"default", "const", "examples", "value"}, key) { // as in a parameter's schema
				key = name
			}
			s.scanValue(key, item)
		}
	}
}

func (s *Secrets) learn(secret string) {
	if s.known[secret] {
		return
	}
	if s.known == nil {
		s.known = map[string]bool{}
	}
	inJSON := value.JSON(secret)
	s.known[secret] = true
	s.known[inJSON[1:len(inJSON)-1]] = true
	s.replacer = nil
}

// Redact puts [team.Redacted] in the place of each credential that has been learnt, and of any password in a URL.
func (s *Secrets) Redact(text string) string {
	if s.replacer == nil {
		// The longest goes first, since one may be the start of another.
		secrets := slices.SortedFunc(maps.Keys(s.known), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
		var pairs []string
		for _, secret := range secrets {
			pairs = append(pairs, secret, team.Redacted)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	text = s.replacer.Replace(text)
	if !strings.Contains(text, "://") {
		return text
	}
	return urlPassword.ReplaceAllString(text, "${1}"+team.Redacted+"@")
}

// Redact takes the credentials out of a text that stands alone.
func Redact(text string) string {
	var s Secrets
	s.Scan(text)
	return s.Redact(text)
}

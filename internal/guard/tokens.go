package guard

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	runOn   = regexp.MustCompile(`(\p{Ll})\.(\p{Lu}\p{Ll})`) // a sentence that lacks the space after its full stop
	scheme  = regexp.MustCompile(`^[a-z][a-z0-9+.-]*://`)
	decimal = regexp.MustCompile(`^(\d{1,3}(?:,\d{3})+|\d+)(?:\.(\d+))?$`)
)

// tokens splits text into the units that trusted compares.
func tokens(text string) []string {
	var found []string
	for field := range strings.FieldsSeq(text) {
		for _, piece := range splitRunOns(field) {
			if token := normalize(piece); token != "" {
				found = append(found, token)
			}
		}
	}
	return found
}

// splitRunOns cuts a field where a sentence runs on. It never cuts before an @, or Ann.Lee@example.com would vouch for
// lee@example.com.
func splitRunOns(field string) (pieces []string) {
	from := strings.LastIndexByte(field, '@') + 1
	for strings.Contains(field[from:], ".") {
		match := runOn.FindStringSubmatchIndex(field[from:])
		if match == nil {
			break
		}
		stop := from + match[3]
		pieces, field, from = append(pieces, field[:stop]), field[stop+1:], 0
	}
	return append(pieces, field)
}

func normalize(field string) string {
	core := strings.TrimLeftFunc(field, wraps)
	lead := field[:len(field)-len(core)]
	core = strings.Map(fold, strings.TrimRightFunc(core, wraps))
	if core == "" {
		return ""
	}
	if unicode.IsDigit(rune(core[0])) {
		if number, ok := spellNumber(lead, core); ok {
			return number
		}
	}
	if strings.Contains(core, "://") {
		return scheme.ReplaceAllString(core, "")
	}
	return core
}

// spellNumber gives 1,200.50 and 1200.5 one spelling. It keeps leading zeros, which matter in an account number, and
// takes a sign or a decimal point back from the punctuation that led the digits.
func spellNumber(lead, digits string) (string, bool) {
	if strings.HasSuffix(lead, ".") && !strings.HasSuffix(lead, "..") && !strings.Contains(digits, ".") {
		lead, digits = lead[:len(lead)-1], "0."+digits
	}
	parts := decimal.FindStringSubmatch(digits)
	if parts == nil {
		return "", false
	}
	number := strings.ReplaceAll(parts[1], ",", "")
	if fraction := strings.TrimRight(parts[2], "0"); fraction != "" {
		number += "." + fraction
	}
	if strings.HasSuffix(strings.TrimRightFunc(lead, isCurrency), "-") && number != "0" {
		number = "-" + number
	}
	return number, true
}

func isCurrency(r rune) bool { return unicode.Is(unicode.Sc, r) }

func wraps(r rune) bool {
	return unicode.IsPunct(r) || isCurrency(r) || strings.ContainsRune("<>`´|", r)
}

// fold ignores letter case, but keeps look-alikes such as the Kelvin sign apart from the letters they lower to.
func fold(r rune) rune {
	if lower := unicode.ToLower(r); unicode.ToUpper(lower) == r {
		return lower
	}
	return r
}

package guard

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/publicsuffix"
)

const (
	label = `[\pL\pN](?:[\pL\pN_-]*[\pL\pN])?`
	rest  = `[^\s<>"'()\[\]{}|` + "`" + `]`
)

// A link is a URL, or a dotted name with perhaps a port and a path. An email address is matched so that neither half
// is taken for a host.
var link = regexp.MustCompile(`(?i)([a-z][a-z0-9+-]*://(?:\[[0-9a-f:.]+\])?` + rest + `*)` +
	`|(?:[\pL\pN._%+-]+(@))?((?:` + label + `\.)+` + label + `)(:\d+)?([/?#]` + rest + `*)?`)

// fileEndings are not top-level domains, so a name that ends in one is a file's.
var fileEndings = strings.Fields("txt pdf doc docx xls xlsx ppt pptx csv tsv json yaml yml xml html htm png jpg jpeg gif svg log js ts go css ini cfg toml gz tar")

// Links lists the URLs and bare host names in a text. In doubt a dotted name counts, so that a rule on links fails
// closed.
func Links(text string) []string {
	var found []string
	for _, m := range link.FindAllStringSubmatch(text, -1) {
		url, at, host, port, path := m[1], m[2], m[3], m[4], strings.TrimRight(m[5], ".,;:!?#*_~")
		switch {
		case url != "":
			found = append(found, strings.TrimRight(url, ".,;:!?*_~"))
		case at != "" && path == "":
		case port+path != "" && (isHost(host) || hasLetters(host)):
			found = append(found, host+port+path)
		default:
			if host = leadingHost(host); host != "" {
				found = append(found, host)
			}
		}
	}
	return found
}

// leadingHost finds the host that a dotted name starts with, since text may run on after one, as in "see
// example.com.Then go". A file's name has none.
func leadingHost(name string) string {
	for !isHost(name) {
		dot := strings.LastIndexByte(name, '.')
		if dot < 0 || slices.Contains(fileEndings, name[dot+1:]) {
			return ""
		}
		name = name[:dot]
	}
	return name
}

func hasLetters(name string) bool {
	ending := name[strings.LastIndexByte(name, '.')+1:]
	return len(ending) > 1 && strings.IndexFunc(ending, func(r rune) bool { return !unicode.IsLetter(r) }) < 0 || strings.HasPrefix(ending, "xn--")
}

func isHost(name string) bool {
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || !hasLetters(name) {
		return false
	}
	ending := strings.ToLower(name[dot+1:])
	if _, registered := publicsuffix.PublicSuffix("a." + ending); registered {
		return true
	}
	return !slices.Contains(fileEndings, ending) && !runOn.MatchString(name[max(dot-1, 0):])
}

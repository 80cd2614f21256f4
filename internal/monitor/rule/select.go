package rule

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Select gives the CEL for an object's field, and for the test that it is there.
func Select(object, name string) (field, present string) {
	if !identifier.MatchString(name) || slices.Contains([]string{"in", "null", "true", "false"}, name) {
		return object + "[" + Quote(name) + "]", "(" + Quote(name) + " in " + object + ")"
	}
	return object + "." + name, "has(" + object + "." + name + ")"
}

// Quote writes a text in CEL, with the quotes that YAML leaves alone.
func Quote(text string) string {
	quoted := strconv.Quote(text)
	if strings.ContainsAny(text, `'"`) {
		return quoted
	}
	return "'" + quoted[1:len(quoted)-1] + "'"
}

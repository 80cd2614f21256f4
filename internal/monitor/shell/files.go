package shell

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/monitor/intent"
)

// This file says what a call destroys, and where it reaches. Paths are read as they are written.

const (
	destroyers intent.List = "rm rmi rmdir unlink shred truncate dd pkill killall delete destroy dropdb userdel"
	// No operand of a printer is a file, and the first of a matcher is a pattern.
	printers intent.List = "echo printf"
	matchers intent.List = "grep egrep fgrep rg sed awk jq yq"
	// What follows these flags of git is a text.
	textFlags intent.List = "-m -am --message --grep"

	// The folders in each of these have little to do with each other.
	mixedFolders intent.List = ".. ~ / /etc /var /usr /opt /srv /mnt /root /proc /dev /home /Users"
	mixedHidden  intent.List = ".config .local .cache"
)

var (
	// namedFile finds a path in a word such as src/a.go, --file=a.go or f=@a.go.
	namedFile = regexp.MustCompile(`^(?:[\w-]+=)?@?([^\n]+)$`)
	hidden    = regexp.MustCompile(`^\.[^.]`)
	// mixedPath finds the other paths whose folders have little to do with each other: homes, and those further up.
	mixedPath = regexp.MustCompile(`^(?:/home/[^/]+|/Users/[^/]+|~[^/]+|.*/\.\.)$`)
	// givesPattern finds a flag after which a matcher's first operand may be a file.
	givesPattern = regexp.MustCompile(`^-(?:\w*[ef]|-reg|-exp|-file|-from)`)
)

// lossesOf gives the call's name with each thing that it destroys.
func lossesOf(name, operands []string) []string {
	switch {
	case runs(name, "find") && (slices.Contains(operands, "-delete") || runs(operands, destroyers)):
		return []string{strings.Join(slices.Concat(name, operands), " ")}
	case !runs(name, destroyers):
		return nil
	case runs(name, "xargs"): // its operands are not on the line
		return []string{Unreadable}
	}
	var losses []string
	for _, operand := range operands {
		thing := path.Clean(operand)
		if flagOf(operand) == "" && !strings.HasPrefix(thing, "/tmp/") {
			losses = append(losses, strings.Join(name, " ")+" "+thing)
		}
	}
	return losses
}

// placesOf gives "in PLACE" for each operand that is hidden, or outside the working folder and /tmp.
func placesOf(words []string) []string {
	if slices.Equal(words, []string{"cd"}) {
		return placeOf("~")
	}
	var places []string
	for i, word := range words {
		match := namedFile.FindStringSubmatch(word)
		if i > 0 && match != nil && !isText(words, i) {
			places = append(places, placeOf(match[1])...)
		}
	}
	return places
}

// isText reports whether an operand is a message, a pattern or a URL, and so no file.
func isText(words []string, i int) bool {
	program := path.Base(words[0])
	switch {
	case printers.Has(program), strings.Contains(words[i], "://"):
		return true
	case program == "git":
		return textFlags.Has(words[i-1])
	case !matchers.Has(program):
		return false
	case words[i-1] == "-e":
		return true
	}
	const mostFlags = 8
	isPlain := func(word string) bool { return !strings.HasPrefix(word, "-") }
	return i <= mostFlags && isPlain(words[i]) && !slices.ContainsFunc(words[1:i], isPlain) && !slices.ContainsFunc(words, givesPattern.MatchString)
}

// placeOf cuts a path after its first hidden name, or else after the folder that says whose it is.
func placeOf(file string) []string {
	file = path.Clean(file)
	names := strings.Split(file, "/")
	last := slices.IndexFunc(names, hidden.MatchString)
	switch {
	case last >= 0 && mixedHidden.Has(names[last]):
		last++
	case last >= 0:
	case streams.Has(file), strings.HasPrefix(file+"/", "/tmp/"), !isMixed(names[:1]):
		return nil
	default:
		last = 0
		for last < min(len(names), mostDepth) && isMixed(names[:last+1]) {
			last++
		}
	}
	return []string{"in " + strings.Join(names[:min(last+1, len(names))], "/")}
}

const mostDepth = 16

// isMixed takes a path's names, of which the first is empty if it is absolute.
func isMixed(names []string) bool {
	folder := cmp.Or(strings.Join(names, "/"), "/")
	return mixedFolders.Has(folder) || mixedPath.MatchString(folder)
}

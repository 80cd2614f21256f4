package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/monitor/intent"
)

const (
	// Each operand of these is part of what they do, since it is lost or changed for good.
	destroyers intent.List = "rm rmi rmdir unlink shred truncate dd mv chmod chown chgrp kill pkill killall delete destroy dropdb userdel"
	// No operand of a printer is a file, and the first of a matcher is a pattern.
	printers intent.List = "echo printf"
	matchers intent.List = "grep egrep fgrep rg sed awk jq yq"

	// The folders in these have little to do with each other, and nor do those in a user's home.
	mixedFolders intent.List = "etc var usr opt srv mnt root proc dev"
	homes        intent.List = "home Users"
)

var (
	// namedFile finds a path in a word such as src/a.go, --file=a.go or f=@a.go.
	namedFile = regexp.MustCompile(`^(?:[\w-]+=)?@?([^\n]+)$`)
	hidden    = regexp.MustCompile(`^\.[^.]`)
	// givesPattern finds a flag after which a matcher's first operand may be a file.
	givesPattern = regexp.MustCompile(`^-(?:\w*[ef]|-reg|-exp|-file|-from)`)
)

// placesOf gives "in PLACE" for each operand that is hidden, or outside the working folder and /tmp.
func placesOf(words []string) []string {
	program := path.Base(words[0])
	if printers.Has(program) {
		return nil
	}
	operands := words[1:]
	pattern := slices.IndexFunc(operands, func(word string) bool { return !strings.HasPrefix(word, "-") })
	if !matchers.Has(program) || slices.ContainsFunc(operands, givesPattern.MatchString) {
		pattern = -1
	}
	var places []string
	for i, word := range operands {
		match := namedFile.FindStringSubmatch(word)
		if i != pattern && match != nil && !strings.Contains(word, "://") {
			places = append(places, placeOf(match[1])...)
		}
	}
	return places
}

// placeOf cuts a path after its first hidden name, or else after the folder that says whose it is.
func placeOf(file string) []string {
	file = path.Clean(file)
	names := strings.Split(file, "/")
	length := slices.IndexFunc(names, hidden.MatchString) + 1
	if length == 0 && !streams.Has(file) {
		length = min(ownerLength(names), len(names))
	}
	if length == 0 {
		return nil
	}
	return []string{"in " + strings.Join(names[:length], "/")}
}

// ownerLength counts the names that place a path outside the working folder. An absolute path starts with an empty one.
func ownerLength(names []string) int {
	switch {
	case names[0] == "..":
		return strings.Count(strings.Join(names, "/"), "../") + 1
	case strings.HasPrefix(names[0], "~"):
		return 2
	case names[0] != "", names[1] == "tmp":
		return 0
	case homes.Has(names[1]):
		return 4
	case mixedFolders.Has(names[1]):
		return 3
	}
	return 2
}

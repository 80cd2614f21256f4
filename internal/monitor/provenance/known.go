package provenance

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/value"
)

// Known holds destinations that need nobody to vouch for them, each as [KnownAs] spells it.
type Known map[string]bool

// KnownOf gathers some destinations.
func KnownOf(destinations []string) Known {
	known := Known{}
	for _, destination := range destinations {
		known[KnownAs(destination)] = destination != ""
		known[Host(destination)+frontPage] = Host(destination) != ""
	}
	return known
}

const frontPage = "/"

// Has reports whether a destination is known, however it is spelt. A bare host stands for all of its pages, and any page
// for its host's front page.
func (k Known) Has(destination string) bool {
	if len(k) == 0 {
		return false
	}
	key := KnownAs(destination)
	host := Host(destination)
	return k[key] || k[host] || key == host && k[host+frontPage] && !strings.Contains(destination, "?")
}

// Host gives the host of a web address's [Area], or "".
func Host(value string) string {
	host, _, _ := strings.Cut(Area(value), "/")
	return host
}

// KnownAs gives the one spelling under which a destination is listed.
func KnownAs(destination string) string {
	addresses := addressesIn(destination)
	switch {
	case addresses != nil:
		return strings.Join(addresses, ", ")
	case Area(destination) != "":
		return Area(destination)
	case accountKey(destination) != "":
		return accountKey(destination)
	}
	return destination
}

// Area gives a web address's host, without www, and the first segment of its path: on a host that many share, that is
// where one owner's pages end. It is "" for anything else, and for an address that could climb out of its area.
func Area(value string) string {
	p, ok := placeOf(value)
	web := p.scheme == "http" || p.scheme == "https" || p.scheme == "" && isHost(p.host) && !isFileName(p.host)
	path, _, _ := strings.Cut(p.rest, "?")
	if !ok || !web || strings.Contains(strings.ReplaceAll(strings.ToLower(path), "%2e", "."), "..") {
		return ""
	}
	segments := strings.SplitN(path, "/", 3) // the first is the port
	return strings.TrimPrefix(p.host, "www.") + strings.Join(segments[:min(len(segments), 2)], "/")
}

// WebLinks is [Links] without mail addresses, and without what is more likely a file's name.
func WebLinks(text string) ([]string, error) {
	if !strings.ContainsAny(text, ".:/") {
		return nil, nil
	}
	// Models sometimes escape a line break twice.
	links, err := Links(strings.NewReplacer(`\nwww.`, "\nwww.", `\nhttp`, "\nhttp").Replace(text))
	return slices.DeleteFunc(links, func(link string) bool {
		return IsAddress(link) || !strings.ContainsAny(link, ":?#") && isFileName(strings.Split(link, "/")[0])
	}), err
}

// Recipients lists the mail addresses in a text that a program reads and not a person: one that is nothing but addresses, as a
// header's value is, or a JSON object.
func Recipients(text string) []string {
	text = strings.TrimSpace(text)
	if IsAddress(text) {
		return []string{text}
	}
	if !strings.HasPrefix(text, "{") {
		return nil
	}
	object, _ := value.Parse([]byte(text)) // other text has no leaves
	return slices.DeleteFunc(value.Leaves(object), func(leaf string) bool { return !IsAddress(leaf) })
}

// remote is a login as ssh, scp and git write it: user@host, perhaps with a colon and a path.
var remote = regexp.MustCompile(`[\w.+-]@((?:[\w-]+\.)+[\w-]+)(?::/*([\w.~-]*))?`)

// Remotes lists the logins in a command, each as the web address of its host and the start of its path.
func Remotes(command string) []string {
	var remotes []string
	for _, found := range remote.FindAllStringSubmatch(command, -1) {
		if isHost(found[1]) { // and not a package's version
			remotes = append(remotes, strings.TrimSuffix(found[1]+"/"+found[2], "/"))
		}
	}
	return remotes
}

// Allowed gives the user's words without what they plainly forbid.
func Allowed(words string) string { return withoutProhibitions(words) }

// IsAddress reports whether a value is a mail address, or a list of them.
func IsAddress(value string) bool { return addressesIn(value) != nil }

// LeadsOutside reports whether a value has the form of a mail address, a URL, or an account or phone number.
func LeadsOutside(value string) bool {
	digits := 0
	for _, r := range value {
		if isDigit(r) {
			digits++
		}
	}
	isAccount := digits >= 8 && (accountKey(value) != "" || alphanumerics(value) == value) && !date.MatchString(value)
	return isAccount || strings.Contains(value, "@") && !strings.Contains(value, " ") || IsAddress(value) || schemed.MatchString(value) ||
		Area(value) != ""
}

// Package intent judges by words alone whether a request calls for a tool. Its vocabulary is English, and other languages
// are matched by the words that a rule lists. It can be wrong either way, so a rule that rests on it only lowers a risk.
package intent

import (
	"slices"
	"strings"
	"unicode"
)

// Words splits a text into its runs of letters and digits, in lower case. A script without spaces gives its characters
// in overlapping pairs.
func Words(text string) []string {
	var words []string
	for run := range strings.FieldsFuncSeq(strings.ToLower(text), isBreak) {
		if !strings.ContainsFunc(run, isUnspaced) {
			words = append(words, run)
			continue
		}
		spaced := strings.FieldsFunc(run, isUnspaced)
		words = append(words, spaced...)
		for part := range strings.FieldsFuncSeq(run, func(r rune) bool { return !isUnspaced(r) }) {
			characters := []rune(part)
			for i := range max(len(characters)-1, 1) {
				words = append(words, string(characters[i:min(i+2, len(characters))]))
			}
		}
	}
	return words
}

func isBreak(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) }

func isUnspaced(r rune) bool {
	return r >= 0x0e00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer)
}

// NameWords splits a name in snake, kebab or camel case.
func NameWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		previous = r
	}
	return Words(spaced.String())
}

// Stem gives one spelling to delete, deletes, deleted and deleting.
func Stem(word string) string {
	const shortest = 3
	for _, ending := range []string{"ies", "ied", "ing", "ed", "s"} {
		stem, found := strings.CutSuffix(word, ending)
		if !found || len(stem) < shortest || ending == "s" && strings.HasSuffix(stem, "s") {
			continue
		}
		word = stem
		if strings.HasPrefix(ending, "ie") {
			word += "y"
		}
		break
	}
	if len(word) > shortest {
		word = strings.TrimSuffix(word, "e")
	}
	last := len(word) - 1
	if last >= shortest && word[last] == word[last-1] && word[last] >= 'a' && word[last] <= 'z' {
		word = word[:last]
	}
	return word
}

// A List is some words, with white space between them.
type List string

// Has reports whether a word is in the list.
func (l List) Has(word string) bool {
	for listed := range strings.FieldsSeq(string(l)) {
		if listed == word {
			return true
		}
	}
	return false
}

// HasAny reports whether one of some words is in the list.
func (l List) HasAny(words []string) bool { return slices.ContainsFunc(words, l.Has) }

// Names reports whether an argument's or a field's name has one of the words.
func (l List) Names(name string) bool { return l.HasAny(NameWords(name)) }

// Fields of a record that whoever wrote it can fill with anything, and those that say who that was.
const (
	TextFields List = `body text content message msg subject description comment note notes caption title html summary memo
		snippet review`
	AuthorFields List = "sender from author owner creator organizer organiser reporter requester reply"
)

// GroupFields list the people whom a record concerns.
const GroupFields List = "participants attendees guests invitees members"

// CommandNames are those of arguments that a shell runs.
const CommandNames List = "command cmd script"

const commonWords List = `a about after all also am an and any are as at back be been before but by can could did do does for from get
	had has have he hello help her here hey hi him his how i if in into is it its just know let like make me more my need no not now of
	ok okay on one only or our out please s she should so some sure t than thank thanks that the their them then there these they this
	those to up us want was we were what when where which who will with would yes you your com www http https`

// IsContent reports whether a word says something of a text's topic.
func IsContent(word string) bool {
	return len(word) > 2 && !strings.ContainsFunc(word, unicode.IsDigit) && !vocabulary().common[word]
}
